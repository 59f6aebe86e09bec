"""Load a submission file, and build its model."""

import inspect
import random
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np

from rumorbench.engine.blame import users_code
from rumorbench.engine.imports import neighbourhood, neighbours, seeding_torch
from rumorbench.engine.protocol import About, TrainingTask
from rumorbench.errors import ModelError, RumorbenchError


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
        with seeding_torch(task.seed), users_code(f"Building {self.entry}"):
            predictor = self.builder(task, **settings)
        if self.path:
            neighbourhood.adopt()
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
        cure = (
            f"Did you mean {path}.py?"
            if Path(f"{path}.py").is_file()
            else "`rumorbench new FILE` writes one."
        )
        raise RumorbenchError(f"There is no file {path}. {cure}")
    # The file may change the working directory.
    file, digest = path.absolute(), source_hash(path)
    with users_code(f"Loading {path}"):
        module = _run_file(file)
    builder = getattr(module, name, None) or (fallback(module) if fallback and name == "build" else None)
    if not callable(builder):
        raise RumorbenchError(
            f"{path} has no function `{name}`. Define `{name}(task)`, which returns an object with "
            "predict_proba(texts). `rumorbench new FILE` writes an example."
        )
    entry = path.stem if name == "build" else f"{path.stem}-{name.replace('_', '-')}"
    return Submission(entry, builder, digest, file)


def _run_file(path: Path) -> ModuleType:
    neighbourhood.enter(path)
    module = ModuleType("rumorbench_submission")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    cloudpickle.register_pickle_by_value(module)
    try:
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    finally:
        neighbourhood.adopt()
    return module


def source_hash(path: str | Path) -> str:
    """A hash of the file and the neighbouring files that it imports. Nothing is run."""
    path, digest = Path(path).absolute(), sha256()
    for file in [path, *neighbours(path)]:
        digest.update(sha256(file.read_bytes().replace(b"\r\n", b"\n")).digest())
    return digest.hexdigest()[:16]
