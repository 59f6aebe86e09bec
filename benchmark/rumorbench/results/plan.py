"""Which entries belong on which task of the board."""

import tomllib
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from pydantic import ValidationError

from rumorbench.errors import RumorbenchError
from rumorbench.results.schema import Record

BoardTask = Literal["twitter15", "twitter15-events", "fbn", "fbn-events"]
BOARD_TASKS: tuple[str, ...] = get_args(BoardTask)


class _Group(Record):
    entries: tuple[str, ...]
    tasks: tuple[BoardTask, ...]
    heavy: bool = False
    needs: str | None = None


class _Plan(Record):
    group: tuple[_Group, ...] = ()


class Planned(NamedTuple):
    entry: str
    task: str
    heavy: bool = False
    """Too heavy for a CI runner."""
    needs: str | None = None
    """What an ordinary machine lacks for this run, such as "a GPU"."""


def read_plan(board: Path) -> list[Planned]:
    """The runs in the board's plan.toml, in its order. A board need not have a plan."""
    path = board / "plan.toml"
    if not path.exists():
        return []
    try:
        plan = _Plan.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise RumorbenchError(f"{path} is not UTF-8 TOML: {error}") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise RumorbenchError(
            f"{path} is not a plan ({'.'.join(map(str, first['loc']))}: {first['msg']}). "
            "Each [[group]] has lists of `entries` and `tasks`, and may have `heavy` and `needs`."
        ) from None
    runs: dict[tuple[str, str], Planned] = {}
    for group in plan.group:
        for entry in group.entries:
            for task in group.tasks:
                runs.setdefault(
                    (entry, task), Planned(entry, task, group.heavy or bool(group.needs), group.needs)
                )
    return list(runs.values())
