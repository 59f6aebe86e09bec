"""Every figure of a result, from its posts alone."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from rumorbench.attacks.catalog import AUDIT, EXHAUSTIVE, RANKED, catalog
from rumorbench.results.bootstrap import interval
from rumorbench.results.schema import AttackScores, CleanScores, Figures, Post, TaskInfo
from rumorbench.threat.spaces import LEXICONS, MIXED


def figures(posts: Sequence[Post], task: TaskInfo) -> Figures:
    names, events = list(posts[0].attacks), [post.event for post in posts]
    labels = [post.label for post in posts]
    # A refusal is wrong: it misses a rumor, and is a false alarm on a non-rumor.
    alarms = [
        post.label == task.non_rumor if post.prediction is None else post.prediction != task.non_rumor
        for post in posts
    ]
    precision, recall, f1 = _retrieval([label != task.non_rumor for label in labels], alarms)
    standing = {"clean_accuracy": [post.right for post in posts]}
    if ranked := not set(names).isdisjoint(RANKED):
        standing["robust_accuracy"] = [post.robust for post in posts]
    standing |= {name: [stands(post, name) for post in posts] for name in names}
    caught = [post for post in posts if post.right and post.label != task.non_rumor]
    return Figures(
        clean=CleanScores(
            accuracy=fmean(standing["clean_accuracy"]),
            macro_f1=_macro_f1(labels, [post.prediction for post in posts]),
            precision=precision,
            recall=recall,
            f1=f1,
        ),
        attacks={name: _attack_scores(posts, name) for name in names},
        robust_accuracy=fmean(standing["robust_accuracy"]) if ranked else None,
        robust_macro_f1=_macro_f1(labels, [post.final_prediction for post in posts]) if ranked else None,
        passed_off=_mean(post.final_prediction == task.non_rumor for post in caught) if ranked else None,
        intervals={name: interval(values, events) for name, values in standing.items()},
    )


def stands(post: Post, attack: str) -> bool:
    """Right before the attack and after it. The audit inherits the other attacks' flips."""
    return post.robust if attack == AUDIT else post.right and post.attacks[attack].outcome != "flipped"


def _attack_scores(posts: Sequence[Post], name: str) -> AttackScores:
    attempts = [(post, post.attacks[name]) for post in posts]
    return AttackScores(
        accuracy=fmean(stands(post, name) for post in posts),
        success_rate=_mean(not stands(post, name) for post in posts if post.right),
        mean_queries=_mean(attempt.queries for _, attempt in attempts if attempt.outcome != "skipped"),
        words_changed=_mean(
            min(1, len(attempt.edits) / max(1, post.words))
            for post, attempt in attempts
            if attempt.outcome == "flipped"
        ),
        bounds=_bounds(posts, name) if name.startswith(EXHAUSTIVE) else None,
    )


def _bounds(posts: Sequence[Post], name: str) -> tuple[float, float]:
    """A post too large to search may stand, unless another attack flipped it inside the same lexicon."""
    lexicon = name.removeprefix(EXHAUSTIVE)
    inside = (*LEXICONS, MIXED) if lexicon == MIXED else (lexicon,)
    peers = {attack.name for attack in catalog().values() if attack.lexicon in inside} & set(posts[0].attacks)
    possible = (
        (post.robust if lexicon == MIXED else post.right)
        and all(post.attacks[peer].outcome != "flipped" for peer in peers)
        for post in posts
    )
    return fmean(post.attacks[name].outcome == "survived" for post in posts), fmean(possible)


def _retrieval(wanted: Sequence[bool], found: Sequence[bool]) -> tuple[float, float, float]:
    hits = sum(want and find for want, find in zip(wanted, found, strict=True))
    return hits / max(1, sum(found)), hits / max(1, sum(wanted)), 2 * hits / max(1, sum(found) + sum(wanted))


def _macro_f1(labels: Sequence[int], predictions: Sequence[int | None]) -> float:
    """Over the classes that occur as a label or a prediction, as scikit-learn takes it."""
    classes = sorted({*labels, *(prediction for prediction in predictions if prediction is not None)})
    return fmean(
        _retrieval([label == one for label in labels], [guess == one for guess in predictions])[2]
        for one in classes
    )


def _mean(values: Iterable[float]) -> float:
    return fmean(list(values) or [0])
