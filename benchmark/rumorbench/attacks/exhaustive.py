"""Try every variant."""

from itertools import islice

from rumorbench.attacks.search import Search, Target
from rumorbench.threat.space import Space

_FIRST_STEP, _LAST_STEP = 64, 1024


def exhaustive(target: Target) -> Search:
    """Variants with fewer edits come first, so the flip returned is a shortest one."""
    variants, step = target.space.variants(), _FIRST_STEP
    while trials := list(islice(variants, step)):
        answers = yield trials
        if answers.flipped.any():
            return trials[answers.flipped.argmax()]
        step = min(2 * step, _LAST_STEP)
    return None


def fits(budget: int, space: Space) -> bool:
    return space.size(budget) is not None


def most_queries(budget: int, space: Space) -> int:
    return 1 + (space.size(budget) or 0)
