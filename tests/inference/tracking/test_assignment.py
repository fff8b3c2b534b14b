from itertools import permutations

import numpy as np
import pytest

from lookonce.inference.tracking.assignment import best_pairs


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (1, 1), (3, 5), (5, 3), (5, 5)])
def test_the_pairs_gain_as_much_as_any_others(shape):
    rng = np.random.default_rng(0)
    for trial in range(60):
        gains = rng.uniform(-0.5, 1, shape).round(1 if trial % 2 else 6)  # the coarse ones have ties
        wide = gains.clip(0) if shape[0] <= shape[1] else gains.clip(0).T
        choices = permutations(range(wide.shape[1]), len(wide))
        best = max(sum(wide[row, column] for row, column in enumerate(choice)) for choice in choices)
        rows, columns = best_pairs(gains)
        assert len(set(rows)) == len(set(columns)) == len(rows)
        assert (gains[rows, columns] > 0).all()
        assert gains[rows, columns].sum() == pytest.approx(best)
