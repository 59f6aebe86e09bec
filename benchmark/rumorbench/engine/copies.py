"""Copies of a model from before its first query, for workers and for the check in a fresh process."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import cloudpickle

from rumorbench.engine.fresh import FreshProcess, Questions
from rumorbench.engine.model import Model, Scores
from rumorbench.engine.probe import Probe
from rumorbench.errors import RumorbenchError

_SMALL_BYTES = 100 << 20


def _itself(predictor: Any) -> Any:
    return predictor


class Copies(ExitStack):
    """A recipe is a pickled function that returns the predictor: a copy of it, or else a new build."""

    def __init__(self, predictor: Any, rebuild: Callable[[], Any] | None, wanted: bool) -> None:
        super().__init__()
        self._recipe = Path(self.enter_context(TemporaryDirectory(prefix="rumorbench-")), "recipe")
        self._predictor, self._rebuild = predictor, rebuild
        self._process: FreshProcess | None = None
        self._failure = self._write(partial(_itself, predictor)) if wanted else "no copy was made"

    def _write(self, make: Callable[[], Any]) -> str | None:
        """The reason, if it fails. Any object can fail to pickle, in any way."""
        try:
            with self._recipe.open("wb") as file:
                cloudpickle.dump(make, file)
        except Exception as error:
            return str(error) or type(error).__name__
        return None

    def for_workers(self) -> bytes:
        if self._failure:
            raise RumorbenchError(
                f"Workers need a copy of the model, and it cannot be pickled ({self._failure}). Open "
                "connections and locks on first use, not in `build`, or run without workers."
            )
        return self._recipe.read_bytes()

    def digest(self) -> str:
        """What identifies a Python object. One with no bytes and no version is like no other."""
        if getattr(self._predictor, "version", None) is not None:
            return type(self._predictor).__qualname__
        if self._failure:
            return uuid4().hex
        with self._recipe.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()

    def warm_up(self) -> None:
        """Let a small model's fresh process do its imports during the run."""
        if not self._failure and self._recipe.stat().st_size < _SMALL_BYTES:
            self._process = self._start()

    def ask_afresh(self, questions: Questions, model: Model, probe: Probe) -> Scores | None:
        """None if no other process can have the same model."""
        process, self._process, draws = self._process, None, None
        if not self._failure:
            draws = (process or self._start()).ask(questions, model, probe)
        if draws is None and self._rebuild and not self._write(self._rebuild):
            draws = self._start().ask(questions, model, probe)
        return draws

    def _start(self) -> FreshProcess:
        return self.enter_context(closing(FreshProcess(self._recipe)))
