"""Fill the cache for a machine with no network."""

from rumorbench.data.task import SPLITS, Task
from rumorbench.engine.blame import users_code
from rumorbench.evaluation.resolve import find_source
from rumorbench.threat.spaces import fetch_lexicons, load_spaces


def prepare_task(task: Task) -> None:
    if task.name != "demo":
        fetch_lexicons()
    for name in SPLITS:
        split = task.split(name)
        load_spaces(split.texts, task.name, name)
        if split.load_threads:
            split.load_threads()


def prepare_model(model: str) -> bool:
    """Whether it had anything to download. Finding a checkpoint downloads it."""
    submission = find_source(model).submission
    if submission.about.downloads:
        with users_code(f"Downloading for {submission.entry}"):
            submission.about.downloads()
    return submission.path is None or submission.about.downloads is not None
