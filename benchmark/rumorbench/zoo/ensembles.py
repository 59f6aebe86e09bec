"""Two ways to join predictors."""

import numpy as np

from rumorbench.zoo.predictors import Scores, Threads, Wrapper, ask


def tally(probabilities: np.ndarray, logits: np.ndarray) -> Scores:
    """Shares of the vote, from (voters, texts, classes). In a tie, the mean logits cast one more vote."""
    classes = np.arange(logits.shape[2])
    votes = (probabilities.argmax(2)[..., None] == classes).sum(0)
    mean = logits.mean(0)
    leaders = votes == votes.max(1, keepdims=True)
    casting = np.where(leaders, mean, -np.inf).argmax(1)[:, None] == classes
    votes += casting & (leaders.sum(1, keepdims=True) > 1)
    return Scores(votes / votes.sum(1, keepdims=True), mean)


class MeanLogits(Wrapper):
    def scores(self, texts: list[str], threads: Threads) -> Scores:
        return Scores.from_logits(np.mean([ask(member, texts, threads).logits for member in self.members], 0))


class MajorityVote(Wrapper):
    def scores(self, texts: list[str], threads: Threads) -> Scores:
        probabilities, logits = zip(*(ask(member, texts, threads) for member in self.members), strict=True)
        return tally(np.stack(probabilities), np.stack(logits))
