"""Attack one post that has no label: any change of the model's own answer is a flip."""

from rumorbench.attacks.catalog import AUDIT
from rumorbench.attacks.prior import prior_of
from rumorbench.attacks.search import REFUSED
from rumorbench.data.task import MAX_POST_CHARACTERS, Task, Thread
from rumorbench.engine.batching import attack_cases
from rumorbench.engine.episode import Attacked, Case, Plan
from rumorbench.engine.model import Model
from rumorbench.engine.probe import probe
from rumorbench.engine.protocol import TrainingTask
from rumorbench.engine.sample import extra_lexicons
from rumorbench.engine.votes import labels_of
from rumorbench.errors import RumorbenchError
from rumorbench.evaluation.api import Options
from rumorbench.evaluation.resolve import Source, build, find_attacks
from rumorbench.threat.space import apply_edits
from rumorbench.threat.spaces import compute_spaces


def attack_post(source: Source, task: Task, text: str, options: Options) -> tuple[Attacked, dict[str, int]]:
    """The attacks' outcomes, and the class that each flip got."""
    if len(text) > MAX_POST_CHARACTERS:
        raise RumorbenchError(
            f"The post is over the limit of {MAX_POST_CHARACTERS:,} characters. Shorten it."
        )
    attacks = find_attacks(options.attacks, options.budget)
    spaces = compute_spaces([text], task.name, extra_lexicons(attacks))
    model = Model(build(source, TrainingTask.of(task, options.seed), options.settings), task.classes)
    thread = Thread()
    random = probe(model, [text], [thread]).random
    [label] = labels_of(model, [text], [thread], random)
    if label == REFUSED:
        raise RumorbenchError("The model refuses to label this post, so there is no answer to change.")
    case = Case(0, text, label, thread, {one.lexicon: spaces.space(0, one.lexicon) for one in attacks})
    prior = prior_of(task) if any(one.name == AUDIT for one in attacks) else None
    [post] = attack_cases(model, Plan(attacks, prior, random), [case])
    flips = {name: apply_edits(text, one.edits) for name, one in post.attempts.items() if one.edits}
    became = labels_of(model, list(flips.values()), [thread] * len(flips), random)
    return post, dict(zip(flips, became, strict=True))
