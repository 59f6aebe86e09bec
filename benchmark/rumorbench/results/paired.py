"""Tests of whether two entries differ on the same posts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rumorbench.results.bootstrap import units

LEVEL = 0.05


def sign_flip_p(differences: NDArray[np.integer], events: Sequence[str]) -> float:
    """The exact two-sided p-value of whole-number differences, one for each post.

    If the two entries are interchangeable, each event's total is as likely to have the other sign.
    Where posts stand alone and differ by one, this is McNemar's exact test.
    """
    totals = np.bincount(units(events), weights=differences).round().astype(int)
    sizes = np.abs(totals[totals != 0])
    # chances[n]: that the events given a plus sign add up to n.
    chances = np.zeros(sizes.sum() + 1)
    chances[0] = 1
    for size in sizes.tolist():
        chances[size:] += chances[:-size]
        chances /= 2
    smaller_side = min(totals[totals > 0].sum(), -totals[totals < 0].sum())
    return min(1.0, 2 * float(chances[: smaller_side + 1].sum()))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction, which holds the chance of any false difference at the level of one test."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(1.0, p) for p in adjusted.tolist()]


def with_seed_noise(
    difference: float, interval: tuple[float, float], p_value: float, seeds: Sequence[NDArray[np.floating]]
) -> tuple[tuple[float, float], float]:
    """Widen an interval and a p-value over posts by the noise of training, given each side's scores by seed.

    The two variances add, with Welch and Satterthwaite's degrees of freedom.
    """
    from scipy.special import ndtri, stdtr, stdtrit

    noise = [(scores.var(ddof=1) / len(scores), len(scores) - 1) for scores in seeds if np.ptp(scores) > 0]
    if not noise:
        return interval, p_value
    over_posts = (interval[1] - interval[0]) / 2 / ndtri(1 - LEVEL / 2)
    error = np.sqrt(over_posts**2 + sum(variance for variance, _ in noise))
    freedom = error**4 / sum(variance**2 / degrees for variance, degrees in noise)
    reach = float(stdtrit(freedom, 1 - LEVEL / 2) * error)
    widened = max(-1.0, min(interval[0], difference - reach)), min(1.0, max(interval[1], difference + reach))
    return widened, max(p_value, float(2 * stdtr(freedom, -abs(difference) / error)))
