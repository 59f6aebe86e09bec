"""The finite space of a post's variants."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise, product
from typing import NamedTuple

Edit = tuple[int, int, str]
"""`text[start:end]` of the original post becomes `word`."""
Edits = tuple[Edit, ...]
"""Always in the order of the post."""


class Slot(NamedTuple):
    """An editable word, and its substitutes in alphabetical order."""

    start: int
    end: int
    substitutes: tuple[str, ...]


@dataclass(frozen=True)
class Space:
    """Every way to replace the words of at most `cap` slots. Each slot has a substitute."""

    text: str
    cap: int
    slots: tuple[Slot, ...]

    @cached_property
    def choices(self) -> list[list[Edit]]:
        """Each slot's edits."""
        return [[(start, end, word) for word in words] for start, end, words in self.slots]

    @cached_property
    def _edits(self) -> frozenset[Edit]:
        return frozenset(edit for edits in self.choices for edit in edits)

    def allows(self, edits: Edits) -> bool:
        return (
            0 < len(edits) <= self.cap
            and self._edits.issuperset(edits)
            and all(left[0] < right[0] for left, right in pairwise(edits))
        )

    def extend(self, edits: Edits, position: int) -> list[Edits]:
        """`edits` with each substitute of one more slot."""
        at = bisect_left(edits, self.choices[position][0])
        before, after = edits[:at], edits[at:]
        return [(*before, edit, *after) for edit in self.choices[position]]

    def variants(self) -> Iterator[Edits]:
        """Every variant, those with fewer edits first."""
        for count in range(1, min(self.cap, len(self.slots)) + 1):
            for slots in combinations(self.choices, count):
                yield from product(*slots)

    def size(self, limit: int) -> int | None:
        """The number of variants, or None if there are more than `limit`."""
        by_edits = [1] + [0] * min(self.cap, len(self.slots))
        for slot in self.slots:
            for count in range(len(by_edits) - 1, 0, -1):
                by_edits[count] += by_edits[count - 1] * len(slot.substitutes)
            if sum(by_edits) - 1 > limit:
                return None
        return sum(by_edits) - 1


def apply_edits(text: str, edits: Edits) -> str:
    parts, done = [], 0
    for start, end, word in edits:
        parts.append(text[done:start])
        parts.append(word)
        done = end
    parts.append(text[done:])
    return "".join(parts)
