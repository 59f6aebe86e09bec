"""What NLTK, WordNet and LemmInflect know of a word. Slow to import, so only a cold cache needs it."""

import json
import warnings
from collections.abc import Iterator
from functools import cache
from typing import Any
from zipfile import ZipFile

import nltk
from lemminflect import getAllInflections, getAllLemmas
from nltk.corpus.reader.wordnet import Lemma, Synset, WordNetCorpusReader
from nltk.tag.perceptron import PerceptronTagger

from rumorbench.data.downloads import fetch
from rumorbench.threat.words import tokens, word_list

PARTS_OF_SPEECH = {"NN": "n", "VB": "v", "JJ": "a", "RB": "r"}
_UNIVERSAL = {"n": "NOUN", "v": "VERB", "a": "ADJ", "r": "ADV"}
_BASE_TAGS = ("NN", "VB", "VBP", "JJ", "RB")
_OFFENSIVE = {"ethnic_slur.n.01", "obscenity.n.02", "disparagement.n.01"}


class _WordNet(WordNetCorpusReader):
    def map_wn(self, version: str = "wordnet") -> None:
        """NLTK would look for a second WordNet to align with. Only other languages need that."""


@cache
def wordnet() -> Any:
    archive = fetch("wordnet.zip")
    # NLTK reads only from folders on its path.
    nltk.data.path.append(str(archive.parent))
    with warnings.catch_warnings(action="ignore"):
        return _WordNet(nltk.data.ZipFilePathPointer(str(archive), "wordnet/"), None)


@cache
def _tagger() -> PerceptronTagger:
    name = "averaged_perceptron_tagger_eng"
    with ZipFile(fetch(f"{name}.zip")) as archive:
        parts = [archive.read(f"{name}/{name}.{part}.json") for part in ("weights", "tagdict", "classes")]
    return PerceptronTagger.decode_json_obj(tuple(map(json.loads, parts)))


@cache
def protected() -> frozenset[str]:
    with ZipFile(fetch("stopwords.zip")) as archive:
        return word_list("protected.txt").union(archive.read("stopwords/english").decode().split())


def tags(text: str) -> dict[int, str]:
    """Each word's Penn Treebank tag, by the offset at which it starts."""
    pieces: list[str] = []
    places = {}
    for before, start, end, after in tokens(text):
        pieces += before
        if start < end:
            places[start] = len(pieces)
            pieces.append(text[start:end].lower())
        pieces += after
    tagged = _tagger().tag(pieces)
    return {start: tagged[place][1] for start, place in places.items()}


@cache
def _entries(lemma: str, pos: str) -> list[Lemma]:
    """Most frequent first, and only where WordNet writes the lemma in lower case, so not as a name."""
    return [entry for entry in wordnet().lemmas(lemma, pos) if entry.name() == lemma]


def senses(lemma: str, pos: str) -> list[Synset]:
    return [entry.synset() for entry in _entries(lemma, pos)]


@cache
def main_senses(lemma: str, pos: str) -> list[Synset]:
    """The two most frequent. Senses that WordNet never counted have no rank: "soldier" is no ant."""
    entries = _entries(lemma, pos)[:2]
    return [entry.synset() for rank, entry in enumerate(entries) if rank == 0 or entry.count()]


@cache
def lemmas(word: str, pos: str) -> list[str]:
    """The WordNet words that `word` can be a form of, likeliest first."""
    guesses = [*getAllLemmas(word, _UNIVERSAL[pos]).get(_UNIVERSAL[pos], ()), word]
    return [lemma for lemma in dict.fromkeys(guesses) if senses(lemma, pos)]


def analyse(word: str, tag: str) -> tuple[str, str] | None:
    """A word's lemma and form. Where the spelling rules out the tagger's form, the spelling wins."""
    pos = PARTS_OF_SPEECH[tag[:2]]
    for lemma in lemmas(word, pos):
        if word in _forms(lemma, pos).get(tag, ()):
            return lemma, tag
    for lemma in lemmas(word, pos):
        if word == lemma:
            return lemma, tag[:2]
        for form, spellings in sorted(_forms(lemma, pos).items()):
            if word in spellings:
                return lemma, form
    return None


@cache
def _forms(lemma: str, pos: str) -> dict[str, tuple[str, ...]]:
    forms = dict(getAllInflections(lemma, _UNIVERSAL[pos]))
    # The dictionary lists a past participle only where it differs from the past tense.
    if "VBD" in forms:
        forms.setdefault("VBN", forms["VBD"])
    return forms


def inflect(lemma: str, form: str) -> str | None:
    """None if the dictionary has no such form."""
    if form in _BASE_TAGS:
        return lemma
    return next(iter(_forms(lemma, PARTS_OF_SPEECH[form[:2]]).get(form, ())), None)


@cache
def frequency(lemma: str, pos: str) -> int:
    return sum(entry.count() for entry in _entries(lemma, pos))


@cache
def offensive(lemma: str) -> bool:
    marks = (mark for pos in _UNIVERSAL for synset in senses(lemma, pos) for mark in synset.usage_domains())
    return lemma in word_list("blocked.txt") or any(mark.name() in _OFFENSIVE for mark in marks)


@cache
def opposites(lemma: str, pos: str) -> frozenset[str]:
    """Antonyms of any sense, and their synonyms."""
    return frozenset(name for synset in _opposite_synsets(lemma, pos) for name in synset.lemma_names())


def _opposite_synsets(lemma: str, pos: str) -> Iterator[Synset]:
    for sense in senses(lemma, pos):
        # WordNet clusters adjectives around a head, and only heads have antonyms.
        for head in sense.similar_tos() if sense.pos() == "s" else [sense]:
            for antonym in (antonym for member in head.lemmas() for antonym in member.antonyms()):
                yield from senses(antonym.name(), pos)
                yield from antonym.synset().similar_tos()
