"""Load a submission file, and build its model."""

import ast
import inspect
import random
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from importlib.util import cache_from_source
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np

from rumorbench.engine.blame import LIBRARIES, users_code
from rumorbench.engine.protocol import About, TrainingTask
from rumorbench.errors import ModelError, RumorbenchError

_neighbours: set[str] = set()
"""Modules that came from a submission's folder. The next submission may have its own under these names."""


@dataclass(frozen=True)
class Submission:
    entry: str
    builder: Callable[..., Any]
    hash: str
    path: Path | None = None

    @property
    def about(self) -> About:
        return getattr(self.builder, "about", About())

    def supports(self, task: str) -> bool:
        return self.about.tasks is None or task in self.about.tasks

    def build(self, task: TrainingTask, settings: Mapping[str, Any]) -> Any:
        try:
            inspect.signature(self.builder).bind(task, **settings)
        except TypeError as error:
            call = ", ".join(["task", *(f"{name}=..." for name in settings)])
            raise ModelError(
                f"{self.entry} cannot be called as build({call}): {error}. A builder takes the task, "
                "and a keyword argument for each --set."
            ) from None
        random.seed(task.seed)
        np.random.seed(task.seed)
        if "torch" in sys.modules:
            sys.modules["torch"].manual_seed(task.seed)
        with users_code(f"Building {self.entry}"):
            predictor = self.builder(task, **settings)
        if self.path:
            _adopt_neighbours(self.path.parent)
        return predictor


def split_spec(spec: str) -> tuple[Path, str]:
    """`file.py:other` names a builder. The colon of `C:\\file.py` does not."""
    file, _, builder = spec.rpartition(":")
    return (Path(file), builder) if file and builder.isidentifier() else (Path(spec), "build")


def load_submission(
    spec: str,
    fallback: Callable[[ModuleType], Callable[..., Any] | None] | None = None,
) -> Submission:
    """Run the file's top level. `fallback` may find a builder in a file with none."""
    path, name = split_spec(spec)
    if not path.is_file():
        raise RumorbenchError(f"There is no file {path}. To start a submission, run: rumorbench new {path}")
    with users_code(f"Loading {path}"):
        module = _run_file(path.absolute())
    builder = getattr(module, name, None) or (fallback(module) if fallback and name == "build" else None)
    if not callable(builder):
        raise RumorbenchError(
            f"{path} has no function `{name}`. Define `{name}(task)`, which returns an object with "
            "predict_proba(texts). `rumorbench new FILE` writes an example."
        )
    entry = path.stem if name == "build" else f"{path.stem}-{name.replace('_', '-')}"
    return Submission(entry, builder, source_hash(path), path.absolute())


def _run_file(path: Path) -> ModuleType:
    for name in _neighbours & set(sys.modules):
        with suppress(ValueError):
            cloudpickle.unregister_pickle_by_value(sys.modules[name])
        del sys.modules[name]
    _neighbours.clear()
    folder = str(path.parent)
    sys.path[:] = [folder, *(place for place in sys.path if place != folder)]
    sys.path_importer_cache.pop(folder, None)
    module = ModuleType("rumorbench_submission")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    cloudpickle.register_pickle_by_value(module)
    try:
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    finally:
        _adopt_neighbours(path.parent)
    return module


def _adopt_neighbours(folder: Path) -> None:
    """Pickle the submission's own modules whole, since a worker may not have their files."""
    names = {path.stem for path in folder.iterdir()} - {"__main__"}
    for name, module in list(sys.modules.items()):
        top = name.partition(".")[0]
        file = top in names and isinstance(module, ModuleType) and vars(module).get("__file__")
        if (
            file
            and file.endswith(".py")
            and file.startswith(str(folder / top))
            and not file.startswith(LIBRARIES)
        ):
            _neighbours.add(name)
            cloudpickle.register_pickle_by_value(module)
            # Python trusts bytecode whose source has the same size and second, so it can miss an edit.
            with suppress(OSError):
                Path(cache_from_source(file)).unlink()


def source_hash(path: str | Path) -> str:
    """A hash of the file and the neighbouring files that it imports. Nothing is run."""
    path = Path(path).absolute()
    found, unread = {path}, [path]
    while unread:
        new = set(_imported_files(unread.pop(), path.parent)) - found
        found |= new
        unread += new
    digest = sha256()
    for file in [path, *sorted(found - {path})]:
        digest.update(sha256(file.read_bytes().replace(b"\r\n", b"\n")).digest())
    return digest.hexdigest()[:16]


def _imported_files(file: Path, root: Path) -> Iterator[Path]:
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            base, names = root, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = file.parents[min(node.level, len(file.parents)) - 1] if node.level else root
            names = [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names]
        else:
            continue
        for name in names:
            place = base
            for part in name.split("."):
                place /= part
                yield from filter(Path.is_file, (place.with_name(f"{part}.py"), place / "__init__.py"))
