"""How a submission's imports resolve: its neighbours, and a torch that it imports late."""

import ast
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import cache_from_source
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from rumorbench.engine.blame import LIBRARIES
from rumorbench.errors import RumorbenchError

_IMPORTED_LATE = frozenset({"datasets", "nltk", "lemminflect", "requests", "yaml", "huggingface_hub", "dask"})


def neighbours(path: Path) -> list[Path]:
    """The files beside a submission that it imports, directly or not. Nothing is run."""
    found, unread = {path}, [path]
    while unread:
        new = set(_imported_files(unread.pop(), path.parent)) - found
        found |= new
        unread += new
    return sorted(found - {path})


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


class _Neighbourhood:
    """The folder of the submission last loaded.

    It comes last on the path, so that a file there cannot shadow a library by accident. Only the names
    that the submission itself imports are looked for there first.
    """

    def __init__(self) -> None:
        self._folder = ""
        self._first: set[str] = set()
        self._adopted: set[str] = set()

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [self._folder]) if name in self._first else None

    def enter(self, path: Path) -> None:
        names = {
            Path(file.relative_to(path.parent).parts[0]).stem
            for file in neighbours(path)
            if file.is_relative_to(path.parent)
        }
        if clash := min(names & _IMPORTED_LATE, default=None):
            raise RumorbenchError(
                f"{path.name} imports its neighbour {clash}, which hides the library of that name from "
                "rumorbench. Rename the neighbour."
            )
        # The last submission may have had its own modules under the same names.
        for name in self._adopted & set(sys.modules):
            with suppress(ValueError):
                cloudpickle.unregister_pickle_by_value(sys.modules[name])
            del sys.modules[name]
        self._folder, self._first, self._adopted = str(path.parent), names, set()
        sys.path_importer_cache.pop(self._folder, None)
        if self._folder not in sys.path:
            sys.path.append(self._folder)
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def adopt(self) -> None:
        """Pickle the submission's own modules whole, since a worker may not have their files."""
        names = {path.stem for path in Path(self._folder).iterdir()} - {"__main__"}
        for name, module in list(sys.modules.items()):
            top = name.partition(".")[0]
            file = top in names and isinstance(module, ModuleType) and vars(module).get("__file__")
            if (
                file
                and file.endswith(".py")
                and file.startswith(str(Path(self._folder, top)))
                and not file.startswith(LIBRARIES)
            ):
                self._adopted.add(name)
                cloudpickle.register_pickle_by_value(module)
                # Python trusts bytecode whose source has the same size and second, so it can miss an edit.
                with suppress(OSError):
                    Path(cache_from_source(file)).unlink()


neighbourhood = _Neighbourhood()


@contextmanager
def seeding_torch(seed: int) -> Iterator[None]:
    """Seed torch now or, since it is slow to import and may not be wanted, when the block imports it."""

    class Finder:
        def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
            spec: Any = PathFinder.find_spec(name) if name == "torch" else None
            if spec and spec.loader:
                load = spec.loader.exec_module
                spec.loader.exec_module = lambda torch: (load(torch), torch.manual_seed(seed))
            return spec

    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)
    sys.meta_path.insert(0, finder := Finder())
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
