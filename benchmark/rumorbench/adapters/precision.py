"""Answers at the speed of bfloat16, with the labels of float32."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

Logits = NDArray[np.float64]

SAFETY = 4
"""The margin is this many times the largest rounding error seen in the batch."""
FIRST_SAFETY = 8
"""And this many times the first guess. The worst of a thousand posts was five times the worst probe."""
LEAST_MARGIN = 0.1
SPOT_CHECKS = 2
"""So many of a batch's closest calls are redone however clear they look."""
PROBABILITY_TOLERANCE = 0.04


def rounding_error(rough: Logits, exact: Logits) -> float:
    """The most by which the gap between two logits of one text is off. Infinite if one is not a number."""
    return float(np.nan_to_num(np.ptp(rough - exact, axis=1), nan=np.inf, posinf=np.inf).max())


def settle_close_calls(rough: Logits, redo: Callable[[NDArray[np.intp]], Logits], error: float) -> Logits:
    """`rough`, with the rows that rounding may have misled replaced by what `redo` gives for them.

    How far rounding moves a logit depends on the checkpoint and the text, and is most near a class boundary.
    So `error` is only a first guess: each row redone measures it again, and the margin widens until no row is
    left inside. Nothing carries over to the next batch, whose answers would then depend on this one.
    """
    logits = rough.copy()
    broken = ~np.isfinite(rough).all(axis=1)
    logits[broken] = 0
    gaps = np.ptp(np.sort(logits, axis=1)[:, -2:], axis=1)
    top = softmax(logits, axis=1).max(axis=1)
    slopes = top * (1 - top)
    due, done = np.zeros((2, len(rough)), dtype=bool)
    due[np.argsort(gaps, kind="stable")[:SPOT_CHECKS]] = True
    least = max(FIRST_SAFETY * error, LEAST_MARGIN)
    while True:
        due |= (gaps < max(SAFETY * error, least)) | (2 * error > PROBABILITY_TOLERANCE / (slopes + 1e-12))
        rows = np.flatnonzero(due & ~done)
        if not len(rows):
            return logits
        logits[rows], done[rows] = redo(rows), True
        error = max(error, rounding_error(rough[rows], logits[rows]))
