"""Failures that a user can cure. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec


class RumorbenchError(Exception):
    """The message names the cause and the next step."""

    exit_code = 1


class ModelError(RumorbenchError):
    """The submission raised, or answered with nonsense."""


class IncompleteRun(RumorbenchError):
    """The run stopped early, and the same command goes on from there."""

    exit_code = 3


class BelowThreshold(RumorbenchError):
    """Robust accuracy is under `--fail-under`."""

    exit_code = 4


def unknown(kind: str, name: str, known: Iterable[str]) -> RumorbenchError:
    choices = list(known)
    guess = "".join(f" Did you mean {match!r}?" for match in get_close_matches(name, choices, n=1))
    return RumorbenchError(f"Unknown {kind} {name!r}.{guess} Choose from: {', '.join(choices)}.")


def require_extra(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise RumorbenchError(
            f"This needs {module}, which comes with the '{extra}' extra. "
            f"In a checkout of rumorbench, run: pip install '.[{extra}]'"
        )
