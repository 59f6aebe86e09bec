"""The audit: a search of the mixed space that needs only labels, so hiding scores earns nothing.

Each round draws plausible effects for every edit (Thompson sampling) and asks about the best variant under
each draw. Most draws become probes: the variant gets more edits than the cap, and then loses words, until
it should sit on the boundary. Only the rest are guesses, which can flip the post.
"""

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from rumorbench.attacks.belief import Array
from rumorbench.attacks.exhaustive import exhaustive
from rumorbench.attacks.pool import Pool
from rumorbench.attacks.search import REFUSED, Answers, Search, Target
from rumorbench.threat.space import Space

BUDGET = 1000
_ROUND = 64
_GUESS_SHARE = 0.25
_LAST_GUESSES = 100
_BOLDNESS = 0.25, 0.95
_MOST_STALLS = 12
_ELITE, _CLIMB_SHARE, _AGREEMENT = 4, 0.25, 0.3

Picks = NDArray[np.intp]
"""A row of pool indices for each trial, in rising order, padded with the index of the post itself."""


def audit(target: Target) -> Search:
    if target.space.size(BUDGET - 1) is not None:
        return (yield from exhaustive(target))
    hunt, left = _Hunt(target), BUDGET - 1
    edits = hunt.pool.edits
    while left and len(picks := hunt.propose(min(_ROUND, left), probing=left > _LAST_GUESSES)):
        sizes = (picks < len(edits)).sum(axis=1).tolist()
        trials = [
            tuple(sorted(map(edits.__getitem__, row[:size])))
            for row, size in zip(picks.tolist(), sizes, strict=True)
        ]
        answers = yield trials
        left -= len(trials)
        if (won := answers.flipped & hunt.in_space(picks)).any():
            return min((trials[row] for row in np.flatnonzero(won).tolist()), key=len)
        if left:
            hunt.learn(picks, answers)
    return None


def most_queries(space: Space) -> int:
    size = space.size(BUDGET - 1)
    return BUDGET if size is None else 1 + size


class _Hunt:
    def __init__(self, target: Target) -> None:
        self.rng = np.random.default_rng(xxh3_64_intdigest(target.space.text.encode(errors="surrogatepass")))
        self.rivals = [rival for rival in range(len(target.scores)) if rival != target.label]
        self.pool = pool = Pool.of(target, self.rivals, self.rng)
        self.beliefs = [pool.belief(rival) for rival in range(len(self.rivals))]
        self.wins = np.zeros(len(self.rivals))
        self.firsts = np.flatnonzero(np.diff(pool.slot, prepend=-1))
        self.salts = np.append(self.rng.integers(1 << 48, size=len(pool.edits)), 0)
        self.asked = {0}
        self.stalls = 0
        # The guesses with the lowest confidence so far, and whether the scores have earned trust.
        self.elite: list[tuple[float, list[int]]] = []
        self.agreement = 0.0

    def in_space(self, picks: Picks) -> NDArray[np.bool_]:
        edited = picks < len(self.pool.edits)
        return (edited.sum(axis=1) <= self.pool.cap) & ~(edited & (picks >= len(self.pool.slot))).any(axis=1)

    def propose(self, count: int, probing: bool) -> Picks:
        """Trials not asked before, led by a guess. Draws get bolder and more while they keep repeating."""
        while self.stalls <= _MOST_STALLS:
            picks = self._draw(count * (3 + 2 * self.stalls) // 2, probing)
            new: list[int] = []
            for row, key in enumerate(self.salts[picks].sum(axis=1).tolist()):
                if key not in self.asked and len(new) < count:
                    self.asked.add(key)
                    new.append(row)
            self.stalls = (
                self.stalls + 1 if 2 * len(new) < count else max(0, self.stalls - (len(new) == count))
            )
            if new:
                return picks[new]
        return np.empty((0, 0), dtype=np.intp)

    def _draw(self, count: int, probing: bool) -> Picks:
        pool, rng = self.pool, self.rng
        substitutes, itself = len(pool.slot), len(pool.edits)
        shares = self.wins + (0.1 * self.wins.sum() or 1)
        rival = rng.choice(len(shares), count, p=shares / shares.sum())
        boldness = rng.uniform(*_BOLDNESS, (count, 1)) * (1 + self.stalls / 2)
        drawn = np.empty((count, itself + 1))
        for index, belief in enumerate(self.beliefs):
            drawn[rival == index] = belief.draw(rng, boldness[rival == index])
        if pool.unlearned_sd:
            drawn += pool.unlearned_sd * boldness * rng.standard_normal(drawn.shape)
        guessing = rng.random(count) < (_GUESS_SHARE if probing else 1)
        guessing[0] = True
        if self.agreement > _AGREEMENT and self.elite:
            guessing |= self._climb(drawn)

        # Packing each index under its effect finds every slot's best substitute in one pass.
        packed = (drawn[:, :substitutes] * 1024).astype(np.int64) << 12 | np.arange(substitutes)
        best = np.sort(np.maximum.reduceat(packed, self.firsts, axis=1), axis=1)[:, ::-1]
        swaps = np.where((best > 0) | (np.arange(best.shape[1]) == 0), best & 4095, itself)
        swaps, spare = swaps[:, : pool.cap], best[:, pool.cap :] & 4095

        rows = np.arange(count)[:, None]
        expected = np.array([belief.effects for belief in self.beliefs])[rival]
        lead = expected[:, itself, None] + (expected[rows, swaps] * (swaps < itself)).sum(
            axis=1, keepdims=True
        )
        deletions = substitutes + np.argsort(-drawn[:, substitutes:itself], axis=1, kind="stable")
        order = np.hstack([spare, deletions])
        useful = drawn[rows, order] > 0
        steps = expected[rows, order] * useful
        behind = np.maximum.accumulate(lead + steps.cumsum(axis=1) - steps, axis=1) < 0
        added = behind & useful & ~guessing[:, None]
        return np.sort(np.hstack([swaps, np.where(added, order, itself)]), axis=1)

    def _climb(self, drawn: Array) -> NDArray[np.bool_]:
        """Make some draws keep most of a low-confidence guess, which follows what a linear model misses."""
        climbing = self.rng.random(len(drawn)) < _CLIMB_SHARE
        rows = np.flatnonzero(climbing)[:, None]
        kept = np.array([picks for _, picks in self.elite])[
            self.rng.integers(len(self.elite), size=len(rows))
        ]
        bonus = np.full(kept.shape, 1e3)
        bonus[np.arange(len(rows)), self.rng.integers(self.pool.cap, size=len(rows))] = -1e3
        drawn[rows, kept] += bonus
        return climbing

    def learn(self, picks: Picks, answers: Answers) -> None:
        trials = np.zeros((len(picks), len(self.pool.edits) + 1))
        trials[np.arange(len(picks))[:, None], picks] = trials[:, -1] = 1
        self._weigh_scores(picks, trials, answers)
        for index, (rival, belief) in enumerate(zip(self.rivals, self.beliefs, strict=True)):
            ahead = (answers.predictions == rival) | (answers.predictions == REFUSED)
            # A third class's win says nothing of this rival.
            told = ahead | ~answers.flipped
            self.wins[index] += ahead.sum()
            belief.learn(trials[told], ahead[told])

    def _weigh_scores(self, picks: Picks, trials: Array, answers: Answers) -> None:
        """Scores are trusted only while confidence falls where the labels say that the boundary is."""
        right = ~answers.flipped
        confidence = answers.confidence[right]
        if len(confidence) < 8 or np.ptp(confidence) == 0:
            return
        leads = np.max([trials[right] @ belief.effects for belief in self.beliefs], axis=0)
        gaps = leads.argsort(kind="stable").argsort() - (-confidence).argsort(kind="stable").argsort()
        spearman = 1 - 6 * (gaps @ gaps) / (len(gaps) ** 3 - len(gaps))
        self.agreement = (self.agreement + spearman) / 2
        guesses = self.in_space(picks)
        found = zip(
            answers.confidence[guesses].tolist(), picks[guesses, : self.pool.cap].tolist(), strict=True
        )
        self.elite = sorted([*self.elite, *found])[:_ELITE]
