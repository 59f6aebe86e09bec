"""What is built from the downloads once, and checked against its pin on every load."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from rumorbench.errors import RumorbenchError
from rumorbench.storage import cache_dir, made_once

T = TypeVar("T")


def pinned(name: str, pin: str, write: Callable[[Path], None], read: Callable[[Path], tuple[T, str]]) -> T:
    """Read the cached copy, building it if it is missing or damaged. `read` also gives its fingerprint."""
    path = cache_dir() / "tasks" / f"{name}-{pin[:16]}"
    if path.exists():
        with suppress(OSError, ValueError, LookupError):
            value, fingerprint = read(path)
            if fingerprint == pin:
                return value
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    value, fingerprint = read(made_once(path, write))
    if fingerprint != pin:
        raise RumorbenchError(
            f"{name} was built with the fingerprint {fingerprint}, not the pinned {pin}, so results "
            "would not be comparable. Reinstall rumorbench, and report this if that does not help."
        )
    return value
