"""Find a task by its name, path or address."""

from pathlib import Path

from rumorbench.data.official import FINGERPRINTS, load_official
from rumorbench.data.task import Task
from rumorbench.errors import unknown

OFFICIAL_TASKS = tuple(FINGERPRINTS)


def load_task(
    name: str | Path,
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    non_rumor: str | None = None,
) -> Task:
    if isinstance(name, str) and name in OFFICIAL_TASKS:
        return load_official(name)
    raise unknown("task", str(name), OFFICIAL_TASKS)
