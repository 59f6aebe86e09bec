"""Turn what a user names into a submission, a built model and a list of attacks."""

import inspect
import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from types import ModuleType
from typing import Any

from rumorbench.attacks.catalog import DEFAULT_BUDGET, RANKED, RECIPE, catalog
from rumorbench.attacks.search import Attack
from rumorbench.data.sources import HUB
from rumorbench.engine.inputs import watching_reads
from rumorbench.engine.protocol import About, TrainingTask
from rumorbench.engine.submission import Submission, load_submission, split_spec
from rumorbench.errors import RumorbenchError, require_extra, unknown


@dataclass(frozen=True)
class Source:
    """A submission, with the files that loading it read."""

    submission: Submission
    reads: dict[str, str] = field(default_factory=dict)
    reload: Callable[[], "Source"] | None = None
    """None for a Python object, which only this process has."""


def find_attacks(names: Iterable[str] | str | None, budget: int = DEFAULT_BUDGET) -> list[Attack]:
    """The default attacks come first and in their own order, however they are named."""
    known = catalog(budget)
    named = [names] if isinstance(names, str) else list(names or RANKED)
    wanted = dict.fromkeys(one for name in named for one in (RANKED if name == "default" else [name]))
    attacks = []
    for name in sorted(wanted, key=lambda name: RANKED.index(name) if name in RANKED else len(RANKED)):
        if name.startswith(RECIPE):
            require_extra("textattack", "textattack")
            from rumorbench.adapters.textattack import recipe_attack

            attacks.append(recipe_attack(name.removeprefix(RECIPE)))
        elif name in known:
            attacks.append(known[name])
        else:
            raise unknown("attack", name, ["default", *known, f"{RECIPE}RECIPE"])
    return attacks


def find_source(
    model: Any, class_map: Mapping[str, str] | None = None, trust_remote_code: bool = False
) -> Source:
    """`model` is a submission file, a checkpoint, a builder or a predictor."""
    named = isinstance(model, str | Path)
    checkpoint = named and (str(model).startswith(HUB) or Path(model).is_dir())
    if (class_map or trust_remote_code) and not checkpoint:
        raise RumorbenchError("--map-class and --trust-remote-code are for checkpoints. Leave them out.")
    if not named:
        return Source(_of_object(model))
    reads: dict[str, str] = {}
    again = str(model) if str(model).startswith(HUB) else str(Path(model).absolute())
    with watching_reads(reads):
        submission = (
            _of_checkpoint(str(model), dict(class_map or {}), trust_remote_code)
            if checkpoint
            else _of_file(str(model))
        )
    return Source(submission, reads, partial(find_source, again, class_map, trust_remote_code))


def build(source: Source, task: TrainingTask, settings: Mapping[str, Any]) -> Any:
    return _adapted(source.submission.build(task, settings))


def rebuild(reload: Callable[[], Source], task: TrainingTask, settings: Mapping[str, Any]) -> Any:
    return build(reload(), task, settings)


def _adapted(model: Any) -> Any:
    from rumorbench.adapters.textattack import from_wrapper

    wrapped = from_wrapper(model)
    return model if wrapped is None else wrapped


def _of_file(spec: str) -> Submission:
    path, _ = split_spec(spec)
    if path.is_file() and path.suffix == ".py" and b"textattack" in path.read_bytes():
        from rumorbench.adapters.textattack import import_quietly

        import_quietly()
    return load_submission(spec, _model_from_file)


def _model_from_file(module: ModuleType) -> Callable[..., Any] | None:
    """A file written for TextAttack's --model-from-file has a wrapper named `model`."""
    model = getattr(module, "model", None)
    return None if _adapted(model) is model else lambda task: model


def _of_checkpoint(source: str, class_map: dict[str, str], trust_remote_code: bool) -> Submission:
    require_extra("transformers", "models")
    require_extra("torch", "models")
    from rumorbench.adapters.huggingface import checkpoint_version, load_checkpoint

    def builder(task: TrainingTask) -> Any:
        return load_checkpoint(source, task.classes, class_map=class_map, trust_remote_code=trust_remote_code)

    builder.about = About(title=source if source.startswith(HUB) else None)  # type: ignore[attr-defined]
    name = (
        source.removeprefix(HUB).replace("/", "-") if source.startswith(HUB) else Path(source).resolve().name
    )
    return Submission(
        name, builder, _digest(json.dumps([checkpoint_version(source), sorted(class_map.items())]))
    )


def _of_object(model: Any) -> Submission:
    model = _adapted(model)
    built = not inspect.isclass(model) and any(hasattr(model, name) for name in ("predict_proba", "predict"))
    origin = model if hasattr(model, "__name__") and not built else type(model)
    code = f"{origin.__module__}.{origin.__qualname__}"
    with suppress(OSError, TypeError):
        code += _digest(repr(Path(inspect.getfile(origin)).read_bytes()))
    submission = Submission(origin.__name__.strip("<>"), model, _digest(code))
    return replace(submission, builder=lambda task: model) if built or not callable(model) else submission


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]
