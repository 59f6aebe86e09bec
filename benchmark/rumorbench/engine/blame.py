"""Turn an exception in a submission into a message that shows its author's own lines."""

import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rumorbench.errors import ModelError, RumorbenchError

_PATHS = sysconfig.get_paths()
LIBRARIES = (str(Path(__file__).parents[1]), *(_PATHS[name] for name in ("stdlib", "purelib", "platlib")))


@contextmanager
def users_code(doing: str) -> Iterator[None]:
    try:
        yield
    except RumorbenchError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if not frame.filename.startswith((*LIBRARIES, "<frozen"))]
        lines = [*traceback.format_list(theirs[-8:]), *traceback.format_exception_only(error)]
        raise ModelError(f"{doing} failed. Fix this and run again:\n{''.join(lines).rstrip()}") from error
