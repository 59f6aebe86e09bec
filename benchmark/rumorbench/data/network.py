"""One address into one file, with progress, and a quick failure where there is no network."""

import re
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from threading import Thread
from typing import TypeVar

import requests
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn

ANSWER_SECONDS = 10.0
STALL_SECONDS = 60.0

T = TypeVar("T")


class Unreachable(Exception):
    """The message is the cause, in a few words."""


def public(url: str) -> str:
    """The address without its user and password, for a message."""
    return re.sub(r"(?<=://)[^/]*@", "", url)


def download(url: str, path: Path, headers: dict[str, str]) -> None:
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = TextColumn(path.name, markup=False), BarColumn(), DownloadColumn(), TimeRemainingColumn()
    request = partial(requests.get, url, headers=headers, stream=True, timeout=(3.1, STALL_SECONDS))
    try:
        with in_time(request) as response, path.open("wb") as file:
            if not response.ok:
                raise Unreachable(f"the server answered {response.status_code}")
            console.print(f"Downloading {public(url)}")
            with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
                size = response.headers.get("Content-Length", "")
                job = bar.add_task("", total=int(size) if size.isdecimal() else None)
                for chunk in response.iter_content(1 << 16):
                    file.write(chunk)
                    bar.update(job, completed=response.raw.tell())
    except (TimeoutError, requests.Timeout):
        raise Unreachable("no answer") from None
    except requests.exceptions.SSLError:
        raise Unreachable("the server's certificate is not trusted; see REQUESTS_CA_BUNDLE") from None
    except requests.exceptions.InvalidURL:
        raise Unreachable("that is not a valid address") from None
    except requests.RequestException:
        raise Unreachable("the download broke off" if path.exists() else "no connection") from None


def in_time(ask: Callable[[], T]) -> T:
    """Raise TimeoutError if no answer comes.

    A socket's own timeout does not cover the name look-up, and starts again for each address of a host.
    """
    answer: Future[T] = Future()

    def wait() -> None:
        try:
            answer.set_result(ask())
        except Exception as error:
            answer.set_exception(error)

    Thread(target=wait, daemon=True).start()
    return answer.result(ANSWER_SECONDS)
