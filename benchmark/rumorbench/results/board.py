"""Which results the board ranks, in what order, and why it leaves the others out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rumorbench.attacks.catalog import RANKED
from rumorbench.errors import RumorbenchError
from rumorbench.results.paired import LEVEL, sign_flip_p
from rumorbench.results.plan import BOARD_TASKS, Planned, read_plan
from rumorbench.results.schema import Result
from rumorbench.results.standing import file_stem, why_unranked
from rumorbench.results.verify import NotVerified, verify

RESULTS, CLAIMED = "results", "claimed"
"""The board's folders: for runs by CI or a maintainer, and for runs by an entry's own authors."""

# A result file declares itself a floor, but only these entries are believed.
FLOORS = ("floors-constant", "floors-uneditable")


class Refused(RumorbenchError):
    """A result file that cannot stand on the board. The message says why."""


class LeftOut(NamedTuple):
    file: str
    reason: str


@dataclass(frozen=True)
class Row:
    result: Result
    rank: int | None = None
    tied: bool = False
    """Statistically, with the leader of its section."""
    plain: Result | None = None
    """The detector that this entry defends."""
    other_split: Result | None = None
    """The same entry on the event split, or on the ordinary split if this is the event split."""

    @property
    def gain(self) -> float | None:
        return None if self.plain is None else robust(self.result) - robust(self.plain)


@dataclass(frozen=True)
class Table:
    task: str
    sections: dict[str, list[Row]]
    """Those of `text`, `threads`, `floor` and `claimed` that have rows, in that order."""
    not_yet_run: list[Planned]

    @property
    def rows(self) -> list[Row]:
        return [row for rows in self.sections.values() for row in rows]


@dataclass(frozen=True)
class Board:
    tables: list[Table]
    left_out: list[LeftOut]


def robust(result: Result) -> float:
    """The figure that ranks. A result with none is never admitted."""
    assert result.robust_accuracy is not None
    return result.robust_accuracy


def is_floor(result: Result) -> bool:
    return result.submission.floor and result.entry in FLOORS


def other_split(task: str) -> str:
    return task.removesuffix("-events") if task.endswith("-events") else f"{task}-events"


def result_files(folder: Path) -> list[Path]:
    """Leaves out hidden files, among them those still being written."""
    found = (path.relative_to(folder) for path in folder.rglob("*.json"))
    return sorted(folder / path for path in found if not any(part[0] == "." for part in path.parts))


def admit(path: Path) -> Result:
    """Load the result at `<task>/<entry>.json` if it can stand on the board, or raise `Refused`."""
    try:
        result = Result.load(path)
    except RumorbenchError as error:
        raise Refused(str(error).replace(str(path), path.name)) from None
    judged = result
    if is_floor(result):
        flags = tuple(flag for flag in result.flags if flag != "ignores-text")
        judged = result.model_copy(update={"flags": flags})
    if reasons := why_unranked(judged):
        raise Refused(f"Not ranked: {'; '.join(reasons)}.")
    # Further attacks change no ranked figure, so they do not change the name here.
    stem = file_stem(result.model_copy(update={"attacks": dict.fromkeys(RANKED), "budget": None}))
    if (path.parent.name, path.stem) != (result.task.name, stem):
        raise Refused(f"Its entry and task belong in {result.task.name}/{stem}.json.")
    try:
        verify(result)
    except RumorbenchError as error:
        # Data that cannot be had is no fault of the file. It stops the build instead of emptying the board.
        if not isinstance(error, NotVerified) and len(result.attacks) == len(RANKED):
            raise
        raise Refused(str(error)) from None
    return result


def _admit_all(folder: Path, prefix: str = "") -> tuple[list[Result], list[LeftOut]]:
    results, left_out = [], []
    for path in result_files(folder):
        name = path.relative_to(folder)
        try:
            if len(name.parts) != 2:
                raise Refused("A result belongs at <task>/<entry>.json.")
            results.append(admit(path))
        except Refused as reason:
            left_out.append(LeftOut(prefix + name.as_posix(), str(reason)))
    return results, left_out


def read_board(results_dir: Path) -> Board:
    """The board of a folder of results, with the plan and the claimed results that lie beside it."""
    home = results_dir.absolute().parent
    plan = read_plan(home)
    if not results_dir.is_dir() and not (plan and results_dir.name == RESULTS):
        raise RumorbenchError(
            f"{results_dir} is not a folder. Name one that holds <task>/<entry>.json files."
        )
    if results_dir.name == CLAIMED:
        raise RumorbenchError(
            f"Results in {results_dir} are never ranked. Name the {RESULTS} folder beside it."
        )
    results, left_out = _admit_all(results_dir)
    claimed, refused = _admit_all(home / CLAIMED, f"{CLAIMED}/")
    return Board(rank(results, claimed, plan), left_out + refused)


def rank(results: Iterable[Result], claimed: Iterable[Result], plan: Sequence[Planned]) -> list[Table]:
    known = {(result.entry, result.task.name): result for result in _best_first(results)}
    claims = [
        claim
        for claim in _best_first(claimed)
        if not (rerun := known.get((claim.entry, claim.task.name)))
        or rerun.submission_hash != claim.submission_hash
    ]

    def row(result: Result, place: int | None = None, tied: bool = False) -> Row:
        task = result.task.name
        plain = known.get((result.submission.plain or "", task))
        return Row(result, place, tied, plain, known.get((result.entry, other_split(task))))

    tables = []
    for task in BOARD_TASKS:
        on_task = [result for result in known.values() if result.task.name == task]
        sections: dict[str, list[Row]] = {}
        for name, threads in (("text", False), ("threads", True)):
            field = [r for r in on_task if r.submission.uses_threads == threads and not is_floor(r)]
            places: dict[float, int] = {}
            sections[name] = [
                row(result, places.setdefault(robust(result), place), place > 1 and _tied(field[0], result))
                for place, result in enumerate(field, 1)
            ]
        sections["floor"] = [row(result) for result in on_task if is_floor(result)]
        sections["claimed"] = [Row(claim) for claim in claims if claim.task.name == task]
        sections = {name: rows for name, rows in sections.items() if rows}
        waiting = [run for run in plan if run.task == task and (run.entry, task) not in known]
        if sections or waiting:
            tables.append(Table(task, sections, waiting))
    return tables


def _best_first(results: Iterable[Result]) -> list[Result]:
    return sorted(results, key=lambda result: (-robust(result), -result.clean.accuracy, result.entry))


def _tied(leader: Result, other: Result) -> bool:
    held = {post.id: post.robust for post in other.posts}
    differences = np.array([post.robust - held[post.id] for post in leader.posts])
    return sign_flip_p(differences, [post.event for post in leader.posts]) >= LEVEL
