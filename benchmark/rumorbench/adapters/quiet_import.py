"""Import TextAttack with no download, and give it NLTK's data when it has a use for it."""

import logging
import os
import shutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

from rumorbench.storage import cache_dir, made_once


@contextmanager
def no_downloads() -> Iterator[None]:
    """Stop the downloads that TextAttack starts whether or not anything needs them."""
    from unittest.mock import patch

    with ExitStack() as patches:
        for package in filter(find_spec, ("nltk", "stanza")):
            patches.enter_context(patch(f"{package}.download"))
        yield


def import_quietly() -> None:
    """Import TextAttack, if it is installed, with none of the downloads that its first import makes."""
    if "textattack" in sys.modules or find_spec("textattack") is None:
        return
    from unittest.mock import patch

    marker = Path(os.environ.get("TA_CACHE_DIR", "~/.cache/textattack"), "post_install_check_3").expanduser()
    had_downloaded, parallelism = marker.exists(), os.environ.get("TOKENIZERS_PARALLELISM")
    no_stop_words = patch("nltk.corpus.stopwords", SimpleNamespace(words=lambda language: []))
    logging.disable(logging.INFO)
    try:
        with no_downloads(), no_stop_words, warnings.catch_warnings(action="ignore"):
            textattack = import_module("textattack")
    finally:
        logging.disable(logging.NOTSET)
        if not had_downloaded:
            # Left there, it would keep TextAttack from fetching its data when the user next runs it alone.
            marker.unlink(missing_ok=True)
        if parallelism is not None:
            os.environ["TOKENIZERS_PARALLELISM"] = parallelism
    textattack.augmentation.recipes.DEFAULT_CONSTRAINTS[1].stopwords = _StopWords()


class _StopWords:
    """TextAttack's augmenters read these at import. This puts that off until one of them runs."""

    @cached_property
    def words(self) -> frozenset[str]:
        import nltk

        provide_corpus("stopwords")
        return frozenset(nltk.corpus.stopwords.words("english"))

    def __contains__(self, word: str) -> bool:
        return word in self.words


def provide_corpus(corpus: str) -> None:
    """Give NLTK our pinned copy of a corpus that it lacks."""
    import nltk

    from rumorbench.data.downloads import fetch

    try:
        nltk.data.find(f"corpora/{corpus}/")
    except LookupError:
        folder = cache_dir() / "nltk"
        made_once(folder / "corpora" / f"{corpus}.zip", lambda path: shutil.copy(fetch(path.name), path))
        nltk.data.path.append(str(folder))
