"""The best one-to-one pairing of rows with columns. SciPy has this too, but would add 140 MB to an install."""

import numpy as np
from numpy.typing import NDArray

from lookonce.boxes import Floats, Ints


def best_pairs(gains: Floats) -> tuple[Ints, Ints]:
    """The rows and columns whose pairs have the largest total gain. A pair that gains nothing is left out."""
    rows, columns = np.flatnonzero((gains > 0).any(1)), np.flatnonzero((gains > 0).any(0))
    if len(rows) > len(columns):
        columns, rows = best_pairs(gains.T)
        return rows, columns
    costs = -gains[np.ix_(rows, columns)].clip(0).astype(np.float64)
    columns = columns[_hungarian(costs)]
    gaining = gains[rows, columns] > 0
    return rows[gaining], columns[gaining]


def _hungarian(costs: NDArray[np.float64]) -> Ints:
    """Each row's column in the cheapest assignment, for `costs` [N, M] with N <= M.

    Rows join one at a time. Dijkstra's search finds the cheapest chain of reassignments that ends in a free column,
    and a price on each column keeps the steps of that search from being negative.
    """
    count, width = costs.shape
    column_of, row_of, prices = np.full(count, -1), np.full(width, -1), np.zeros(width)
    for new in range(count):
        distances, reached_from, settled = costs[new] + prices, np.full(width, new), np.zeros(width, bool)
        column = distances.argmin()
        while (row := row_of[column]) >= 0:
            settled[column] = True
            via_row = distances[column] + costs[row] + prices - (costs[row, column] + prices[column])
            shorter = (via_row < distances) & ~settled
            distances[shorter], reached_from[shorter] = via_row[shorter], row
            column = np.where(settled, np.inf, distances).argmin()
        prices[settled] += distances[column] - distances[settled]
        while column >= 0:
            row = row_of[column] = reached_from[column]
            column_of[row], column = column, column_of[row]
    return column_of
