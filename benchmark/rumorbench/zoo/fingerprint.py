"""A digest of values and of the code that they run, which is what the caches are keyed by.

Code counts by its instructions, so comments, docstrings, layout and other functions in the same file do not
count. Names that it uses are followed through the zoo and the user's own files. A library counts by name.
"""

import dis
import pickle
import re
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from functools import cache, cached_property, partial
from importlib import import_module
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
import xxhash

from rumorbench.data.task import Examples, Thread
from rumorbench.engine.protocol import TrainingTask

_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_SPECIAL_METHODS = {"__init__", "__post_init__", "__call__", "__add__", "__getitem__", "__missing__"}
_PLUMBING = (__name__, "rumorbench.zoo.weights")
"""The cache's own code shapes no weight."""
_thread_digests: WeakKeyDictionary[Thread, str] = WeakKeyDictionary()


def fingerprint(*values: object, packages: tuple[str, ...] = ("rumorbench.zoo",)) -> str:
    """Code in `packages` is followed even though it is installed."""
    digest = xxhash.xxh3_128()
    for part in _Walk(packages).parts(values):
        digest.update(part.encode(errors="surrogatepass") if isinstance(part, str) else part)
        digest.update(b"\0")
    return digest.hexdigest()


def thread_digest(thread: Thread) -> str:
    if thread not in _thread_digests:
        columns = map(np.array, zip(*thread.engagements, strict=True))
        _thread_digests[thread] = fingerprint(ascii(thread.replies), *columns)
    return _thread_digests[thread]


@cache
def _is_users(package: str) -> bool:
    if package == "rumorbench" or package in sys.stdlib_module_names:
        return False
    if package in sys.modules:
        file = getattr(sys.modules[package], "__file__", None)
    else:
        file = getattr(find_spec(package), "origin", None)
    return file is None or not (file.startswith(_LIBRARIES) or "site-packages" in Path(file).parts)


class _Walk:
    def __init__(self, packages: tuple[str, ...]) -> None:
        self.packages = packages
        self.seen: dict[int, tuple[int, object]] = {}

    def follows(self, module: str | None) -> bool:
        if module in _PLUMBING:
            return False
        return not module or module.startswith(self.packages) or _is_users(module.partition(".")[0])

    def parts(self, value: Any) -> Iterator[Any]:
        match value:
            case None | bool() | int() | float() | str() | bytes() | re.Pattern() | Path():
                yield repr(getattr(value, "pattern", value))
            case torch.Tensor():
                yield f"{value.dtype}{tuple(value.shape)}"
                yield value.detach().to_dense().cpu().contiguous().view(-1).view(torch.uint8).numpy()
            case np.ndarray() if value.dtype != object:
                yield f"{value.dtype}{value.shape}"
                yield value.tobytes()
            case tuple():
                yield f"tuple {len(value)}"
                for item in value:
                    yield from self.parts(item)
                if type(value) is not tuple:
                    yield from self.parts(type(value))
            case set() | frozenset():
                yield repr(sorted(fingerprint(item, packages=self.packages) for item in value))
            case Thread():
                yield thread_digest(value)
            case Examples():
                yield ascii((value.texts, value.labels))
            case TrainingTask():
                yield from self.parts((value.classes, value.seed, value.train, value.dev))
            case WeakKeyDictionary():  # Holds only what can be computed again.
                yield "memo"
            case _ if id(value) in self.seen:
                yield f"seen {self.seen[id(value)][0]}"
            case _:
                self.seen[id(value)] = len(self.seen), value
                yield from self.parts(self.contents(value))

    def contents(self, value: Any) -> Any:
        match value:
            case list():
                return tuple(value)
            case Mapping():
                return tuple(value.items())
            case ModuleType():
                return value.__name__
            case partial():
                return value.func, value.args, value.keywords
            case property():
                return value.fget
            case cached_property():
                return value.func
            case FunctionType() if self.follows(value.__globals__.get("__name__")):
                cells = tuple(cell.cell_contents for cell in value.__closure__ or ())
                return (
                    tuple(self.code(value.__code__, value)),
                    value.__defaults__,
                    value.__kwdefaults__,
                    cells,
                )
            case type() if self.follows(value.__module__):
                names = (name for name in vars(value) if name[:2] != "__" or name in _SPECIAL_METHODS)
                members = tuple((name, vars(value)[name]) for name in sorted(names))
                return value.__bases__, members
            case _ if "__wrapped__" in dir(value) and not isinstance(value, type):
                return value.__wrapped__
            case type() | FunctionType():
                return value.__module__, value.__qualname__
            case BuiltinFunctionType():
                owner = value.__self__
                return value.__qualname__, None if isinstance(owner, ModuleType) else owner
        try:
            reduced = value.__reduce_ex__(4)
        except (TypeError, AttributeError, RuntimeError, pickle.PicklingError):  # A lock, an open file.
            return type(value)
        if isinstance(reduced, str):
            return reduced
        return type(value), *(tuple(part) if isinstance(part, Iterator) else part for part in reduced)

    def code(self, code: CodeType, function: FunctionType) -> Iterator[object]:
        steps = list(dis.get_instructions(code))
        # Line breaks leave no-ops behind, so a jump is recorded by the step that it lands on.
        kept = [step for step in steps if step.opname not in ("NOP", "EXTENDED_ARG")]
        offsets = [step.offset for step in kept]
        modules: list[ModuleType] = []
        yield code.co_varnames
        for number, step in enumerate(kept):
            value = step.argval
            if isinstance(value, CodeType):
                value = tuple(self.code(value, function))
            elif step.opcode in dis.hasjrel:
                value = int(np.searchsorted(offsets, value))
            elif step.opname == "LOAD_GLOBAL":
                value = function.__globals__.get(value, value)
            elif step.opname == "IMPORT_NAME":
                dots = "." * kept[number - 2].argval
                name = resolve_name(dots + value, function.__globals__.get("__package__"))
                if self.follows(name) and find_spec(name):
                    value = import_module(name)
            if isinstance(value, ModuleType):
                modules.append(value)
            yield step.opname, value
        for module in modules:  # Grows, for `package.module.name`.
            if self.follows(module.__name__):
                for name in code.co_names:
                    member = vars(module).get(name)
                    if isinstance(member, ModuleType) and member not in modules:
                        modules.append(member)
                    yield member
