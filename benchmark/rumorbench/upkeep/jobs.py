"""The runs that the board wants, found by reading the submissions and never by running them."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from rumorbench.engine.submission import source_hash
from rumorbench.errors import RumorbenchError, unknown
from rumorbench.results.board import Refused, admit
from rumorbench.results.plan import BOARD_TASKS, read_plan
from rumorbench.results.schema import Result

SUBMISSIONS, BOARD = Path("submissions"), Path("leaderboard")
"""Relative to the root of a checkout, which is where these commands run."""

UNPLANNED_TASKS = ("twitter15", "fbn")


@dataclass(frozen=True)
class Job:
    """One entry on one task."""

    entry: str
    task: str
    file: Path
    builder: str
    heavy: bool
    needs: str | None = None

    def __str__(self) -> str:
        return f"{self.entry} on {self.task}"

    def path_in(self, folder: Path) -> Path:
        return folder / self.task / f"{self.entry}.json"

    def result_in(self, folder: Path) -> Result:
        """Its result, if that can stand on the board and came from today's source. Else raises `Refused`."""
        if not self.path_in(folder).exists():
            raise Refused("No result yet.")
        result = admit(self.path_in(folder))
        if result.submission_hash != source_hash(self.file):
            raise Refused(f"{self.file.as_posix()} has changed since the result was made.")
        return result

    def why_due(self, folder: Path) -> str | None:
        """None if its result in `folder` is current."""
        try:
            self.result_in(folder)
        except Refused as reason:
            return str(reason)
        return None


def _declarations(file: Path) -> Iterator[tuple[str, dict[str | None, ast.expr]]]:
    """Each builder's name, and what `@entry` or `paper_entries` says of it."""
    try:
        module = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError) as error:
        raise RumorbenchError(f"{file} is not valid Python: {error}") from None
    assigned: dict[str, ast.expr] = {}
    for node in module.body:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            names = [n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
            if "build" in names:
                family = _of_family(node.value, assigned)
                yield from ((name, family) for name in names if not name.startswith("_"))
            elif len(names) == 1:
                assigned[names[0]] = node.value
        elif isinstance(node, ast.FunctionDef):
            calls = [
                one for one in node.decorator_list if isinstance(one, ast.Call) and _called(one) == "entry"
            ]
            if calls or node.name == "build":
                yield node.name, {word.arg: word.value for call in calls for word in call.keywords}


def _of_family(made: ast.expr, assigned: dict[str, ast.expr]) -> dict[str | None, ast.expr]:
    """What `build, augmented, ... = paper_entries(detector, name, title, heavy, ...)` says of them all."""
    if not isinstance(made, ast.Call):
        return {}
    declared = {word.arg: word.value for word in made.keywords}
    if _called(made) == "paper_entries" and len(made.args) > 3:
        declared["heavy"] = made.args[3]
    return {key: assigned.get(ast.unparse(value), value) for key, value in declared.items()}


def _called(call: ast.Call) -> str:
    return ast.unparse(call.func).split(".")[-1]


def _literal(declared: dict[str | None, ast.expr], key: str, file: Path) -> object:
    try:
        return ast.literal_eval(declared[key]) if key in declared else None
    except ValueError:
        raise RumorbenchError(
            f"{file}, line {declared[key].lineno}: write `{key}` out in full, not as a name or a call. "
            "The board reads it without running the file."
        ) from None


def _tasks(declared: dict[str | None, ast.expr], file: Path) -> list[str]:
    tasks = _literal(declared, "tasks", file) or UNPLANNED_TASKS
    named = tasks if isinstance(tasks, list | tuple | set) else [tasks]
    if not (on_board := [task for task in BOARD_TASKS if task in named]):
        raise RumorbenchError(f"{file} names no task of the board. Choose from: {', '.join(BOARD_TASKS)}.")
    return on_board


def _is_heavy(builder: str, declared: dict[str | None, ast.expr], file: Path) -> bool:
    heavy = _literal(declared, "heavy", file)
    return builder in heavy if isinstance(heavy, list | tuple | set) else bool(heavy)


def all_jobs(root: Path = Path()) -> list[Job]:
    """The plan's runs in its order, then those of the entries that it does not name."""
    if not (root / SUBMISSIONS).is_dir():
        raise RumorbenchError(f"There is no {SUBMISSIONS} folder here. Run this in the root of a checkout.")
    plan = read_plan(root / BOARD)
    planned = {run.entry for run in plan}
    entries: dict[str, Job] = {}
    unplanned = []
    for file in sorted((root / SUBMISSIONS).glob("[!_.]*.py")):
        for builder, declared in _declarations(file):
            name = file.stem if builder == "build" else f"{file.stem}-{builder.replace('_', '-')}"
            if not re.fullmatch(r"\w[\w.-]{0,59}", name):
                raise RumorbenchError(
                    f"Rename {file}. An entry's name has up to 60 letters, digits and _.- marks."
                )
            if name in entries:
                raise RumorbenchError(f"{file} and {entries[name].file} both make {name!r}. Rename one.")
            entries[name] = Job(name, "", file, builder, _is_heavy(builder, declared, file))
            if name not in planned:
                unplanned += [replace(entries[name], task=task) for task in _tasks(declared, file)]
    # An entry that is planned and not yet written has no job.
    return [
        replace(job, task=run.task, needs=run.needs, heavy=job.heavy or run.heavy)
        for run in plan
        if (job := entries.get(run.entry))
    ] + unplanned


def choose(jobs: Sequence[Job], patterns: Sequence[str], tasks: Sequence[str]) -> list[Job]:
    """Those of some entries, which may be patterns like `glan*`, on some tasks. None stands for all."""
    for task in tasks:
        if task not in BOARD_TASKS:
            raise unknown("task", task, BOARD_TASKS)
    for pattern in patterns:
        if not any(fnmatchcase(job.entry, pattern) for job in jobs):
            raise unknown("entry", pattern, sorted({job.entry for job in jobs}))
    chosen = [
        job
        for job in jobs
        if job.task in (tasks or BOARD_TASKS) and any(fnmatchcase(job.entry, p) for p in patterns or ["*"])
    ]
    if not chosen and (patterns or tasks):
        raise RumorbenchError(f"The board has no such run. Add it to {(BOARD / 'plan.toml').as_posix()}.")
    return chosen
