"""How far a share that was measured on a few pictures may be from the true one."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

_Z = 1.96  # for 95%


class Share(NamedTuple):
    """A share of boxes, with its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, hits: ArrayLike, totals: ArrayLike) -> Self:
        """Each picture has `hits` among its `totals` boxes. This is Wilson's interval, for the effective sample size.

        Boxes of one picture tend to succeed or fail together, so they count for less than independent boxes would.
        """
        hits, totals = np.asarray(hits, float), np.asarray(totals, float)
        if not (boxes := float(totals.sum())):
            return cls(0.0, 0.0, 1.0)
        share = float(hits.sum()) / boxes
        # The design effect is 1 for independent boxes, and `worst` if those of a picture always agree.
        worst = effect = float((totals**2).sum()) / boxes
        if 0 < share < 1:
            # A few pictures understate their own spread, so one more is counted whose boxes are all off by a half.
            spread = float(((hits - share * totals) ** 2).sum() + (totals[totals > 0] ** 2).mean() / 4)
            effect = min(worst, max(1.0, spread / (boxes * share * (1 - share))))
        pull = _Z**2 * effect / boxes
        middle = (share + pull / 2) / (1 + pull)
        half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
        return cls(share, max(0.0, middle - half), min(1.0, middle + half))
