"""Check a result against its data, with no model. It shares no check with the searches or the engine."""

from collections.abc import Iterator
from math import isclose
from typing import Any

from rumorbench.attacks.catalog import AUDIT, EXHAUSTIVE, RANKED, RECIPE, catalog
from rumorbench.attacks.search import Attack
from rumorbench.data.task import Task
from rumorbench.data.tasks import OFFICIAL_TASKS, load_task
from rumorbench.engine.sample import Sample
from rumorbench.errors import RumorbenchError
from rumorbench.results.schema import Attempt, Post, Result
from rumorbench.results.scores import figures
from rumorbench.threat.pins import VERSION
from rumorbench.threat.space import Edits, Space
from rumorbench.threat.spaces import MIXED
from rumorbench.threat.words import within_cap


class NotVerified(RumorbenchError):
    def __init__(self, reason: str, post: Post | None = None) -> None:
        where = f"post {post.id}: " if post else ""
        super().__init__(f"Not verified: {where}{reason}.")


def verify(result: Result, task: Task | None = None) -> Sample:
    """Raise `NotVerified` at the first fault. Returns the posts that the result is about."""
    if task is None and result.task.name not in OFFICIAL_TASKS:
        raise RumorbenchError(f"{result.task.name} is not an official task. Name its data with --task.")
    task = task or load_task(result.task.name)
    claimed = result.task
    if (claimed.fingerprint, claimed.classes, claimed.non_rumor) != (
        task.fingerprint,
        task.classes,
        task.non_rumor,
    ):
        raise NotVerified(f"its task has another fingerprint or other classes than {task.name}")
    if result.threat_model.version != VERSION:
        raise NotVerified(
            f"it is of threat model {result.threat_model.version}, and the current one is {VERSION}"
        )
    known = catalog(result.budget or 0)
    attacks = {name: known.get(name) for name in result.attacks}
    if strange := [name for name, one in attacks.items() if not one and not name.startswith(RECIPE)]:
        raise NotVerified(f"{strange[0]} is no attack")
    sample = Sample.of(task, claimed.split, claimed.limit, [one for one in attacks.values() if one])
    if result.threat_model.fingerprint != sample.spaces.fingerprint:
        raise NotVerified("its substitutes have another fingerprint than the threat model's")
    _check_roll(result, sample)
    for index, post in enumerate(result.posts):
        if fault := next(_faults(post, index, sample, attacks), None):
            raise NotVerified(fault, post)
    stated = result.model_dump(exclude={"posts"})
    for name, value in figures(result.posts, claimed).model_dump().items():
        _check_figure(name, stated[name], value)
    return sample


def _check_roll(result: Result, sample: Sample) -> None:
    ids = sample.task.split(sample.split).ids
    expected, listed = [ids[row] for row in sample.rows], [post.id for post in result.posts]
    if listed != expected:
        present = set(listed)
        missing = next((one for one in expected if one not in present), None)
        if missing:
            raise NotVerified(f"post {missing} is missing")
        place = next((at for at, one in enumerate(expected) if listed[at] != one), len(expected))
        raise NotVerified("it is repeated, out of order or not in the split", result.posts[place])


def _faults(post: Post, index: int, sample: Sample, attacks: dict[str, Attack | None]) -> Iterator[str]:
    split, row = sample.task.split(sample.split), sample.rows[index]
    words = sum(any(map(str.isalnum, token)) for token in split.texts[row].split())
    if (post.label, post.event, post.words) != (split.labels[row], split.events[row], words):
        yield "its label, event or number of words is not the data's"
    if max(post.prediction or 0, post.final_prediction or 0) >= len(sample.task.classes):
        yield "a prediction is no class"
    if list(post.attacks) != list(attacks):
        yield "its attacks are not the result's"
    for name, attack in attacks.items():
        space = sample.spaces.space(index, attack.lexicon if attack else None)
        yield from (f"{name} {fault}" for fault in _attempt_faults(post, post.attacks[name], attack, space))

    flips = [one.edits for name, one in post.attacks.items() if name in RANKED and one.outcome == "flipped"]
    if post.witness is None:
        if flips:
            yield "a default attack flipped it, but it has no witness"
        if post.final_prediction != post.prediction:
            yield "its answer changed with no witness"
        return
    space = sample.spaces.space(index, MIXED)
    yield from (f"the witness {fault}" for fault in _edit_faults(post.witness, space, words))
    if not post.right or post.final_prediction == post.label:
        yield "the witness does not turn a right answer into a wrong one"
    if any(len(edits) < len(post.witness) for edits in flips):
        yield "the witness is not the shortest flip"


def _attempt_faults(post: Post, attempt: Attempt, attack: Attack | None, space: Space) -> Iterator[str]:
    name = attack.name if attack else ""
    too_large = bool(attack and attack.applies and not attack.applies(space))
    if attempt.outcome == "skipped":
        if post.right and not too_large and not (name == AUDIT and post.witness):
            yield "skipped a post that it had to attack"
        if attempt.queries:
            yield "skipped the post, yet counts queries"
    elif not post.right or too_large:
        yield "attacked a post that it had to skip"
    else:
        most = attack.most_queries(space) if attack and attack.most_queries else attempt.queries
        if not 1 <= attempt.queries <= most:
            yield f"counts {attempt.queries} queries, which it cannot have made"
        if name.startswith(EXHAUSTIVE) and attempt.outcome == "survived" and attempt.queries != most:
            yield f"tried {attempt.queries - 1} of {most - 1} variants"
    if attempt.outcome != "flipped":
        if attempt.edits:
            yield "lists edits with no flip"
    elif attack:
        yield from _edit_faults(attempt.edits, space, post.words)
    elif not within_cap(space.text, attempt.edits):
        yield "is above the cap"


def _edit_faults(edits: Edits, space: Space, words: int) -> Iterator[str]:
    if not edits:
        yield "has no edits"
    if len(edits) > words // 5:
        yield f"has {len(edits)} edits, above the cap of {words // 5}"
    if [start for start, _, _ in edits] != sorted({start for start, _, _ in edits}):
        yield "edits a word twice, or out of order"
    allowed = {(start, end): substitutes for start, end, substitutes in space.slots}
    for start, end, word in edits:
        if word not in allowed.get((start, end), ()):
            yield f"puts {word!r} at {start}:{end}, which is outside the lexicon"


def _check_figure(name: str, stated: Any, true: Any) -> None:
    if isinstance(true, dict) and isinstance(stated, dict) and stated.keys() == true.keys():
        for key in true:
            _check_figure(f"{name}.{key}", stated[key], true[key])
    elif isinstance(true, tuple) and isinstance(stated, tuple):
        for one, other in zip(stated, true, strict=True):
            _check_figure(name, one, other)
    elif not (isclose(stated, true, abs_tol=1e-9) if type(stated) is type(true) is float else stated == true):
        raise NotVerified(f"{name} is {stated}, but the posts give {true}")
