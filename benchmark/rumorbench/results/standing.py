"""Whether a result can be ranked, and the file name that keeps a side run from replacing a full one."""

import json
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from shutil import copyfile

from rumorbench.attacks.catalog import DEFAULT_BUDGET, RANKED
from rumorbench.data.tasks import OFFICIAL_TASKS
from rumorbench.errors import RumorbenchError
from rumorbench.results.schema import Result
from rumorbench.threat.pins import FINGERPRINTS, VERSION

NEVER_RANKED = ("ignores-text", "depends-on-other-queries")
_UNSAFE = re.compile(r"[^\w.=+-]")
_LONGEST_TAG = 60


def why_unranked(result: Result) -> list[str]:
    """Empty for a run that the board can rank."""
    task, threat = result.task, result.threat_model
    official = task.name in OFFICIAL_TASKS
    missing = [name for name in RANKED if name not in result.attacks]
    current = threat.version == VERSION and (
        not official or threat.fingerprint == FINGERPRINTS[task.name].get(task.split)
    )
    reasons = {
        "the demo's posts are invented": task.name == "demo",
        "the task is not an official one": not official,
        "its threat model is not the current one": not current,
        f"it is on the {task.split} split": task.split != "test",
        f"it is a sample of {task.limit} posts": task.limit is not None,
        f"its seed is {result.seed}": result.seed != 0,
        f"it sets {', '.join(result.submission.settings)}": bool(result.submission.settings),
        f"it lacks {', '.join(missing)}": bool(missing),
        **{f"it is flagged {flag}": flag in result.flags for flag in NEVER_RANKED},
    }
    return [reason for reason, holds in reasons.items() if holds]


def result_path(output: Path, result: Result) -> Path:
    """A user's two data files can share a name, and neither's result may replace the other's."""
    path = output / result.task.name / f"{file_stem(result)}.json"
    with suppress(RumorbenchError):
        if (
            result.task.name not in OFFICIAL_TASKS
            and Result.load(path).task.fingerprint != result.task.fingerprint
        ):
            return path.with_suffix(f".data={result.task.fingerprint[:8]}.json")
    return path


def keep_previous(path: Path, result: Result) -> Path | None:
    """An edited model, or another of the same name, takes over the file. The last one's result is copied."""
    with suppress(RumorbenchError):
        if Result.load(path).submission_hash != result.submission_hash:
            return copyfile(path, path.with_suffix(".json.previous"))
    return None


def file_stem(result: Result) -> str:
    """The entry, then each thing that is not the default."""
    task, settings = result.task, sorted(result.submission.settings.items())
    tags = [f"{name}={_spelled(value)}" for name, value in settings]
    tags += [f"seed={result.seed}"] * (result.seed != 0)
    tags += [f"split={task.split}"] * (task.split != "test")
    tags += [f"limit={task.limit}"] * (task.limit is not None)
    if tuple(result.attacks) != RANKED:
        names = "+".join(result.attacks).replace("+".join(RANKED), "default").replace(":", "-")
        tags.append(f"attacks={names}")
    tags += [f"budget={result.budget}"] * (result.budget not in (None, DEFAULT_BUDGET))
    stem = ".".join(map(_safe, [result.entry, *tags]))
    return stem if len(stem.encode()) < 200 else _safe(stem)


def _spelled(value: object) -> str:
    """A word stands bare, unless it could be taken for another value."""
    word = isinstance(value, str) and value[:1].isalpha() and value not in ("true", "false", "null")
    return str(value) if word else json.dumps(value)


def _safe(tag: str) -> str:
    """A tag that had to be changed gets a hash of what it was, so that two never share a name."""
    short = _UNSAFE.sub("_", tag)[:_LONGEST_TAG]
    return tag if short == tag else f"{short}-{sha256(tag.encode(errors='replace')).hexdigest()[:8]}"
