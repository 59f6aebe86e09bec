"""What the detector reads in a skeleton and in an open word."""

import re

from rumorbench.zoo.certified.skeleton import BLANK

Features = dict[str, float]
_TOKEN = re.compile(r"\w+|\S")
_DIGIT = re.compile(r"\d")
_STYLE = 0.5
"""The weight of a pair of tokens or of a mark, where a word has 1."""


def character_grams(skeleton: str) -> list[str]:
    """They keep the letter case, and run across words and blanks."""
    text = f" {_DIGIT.sub('9', ' '.join(skeleton.split()))} "
    return [text[start : start + size] for size in (2, 3, 4, 5) for start in range(len(text) - size + 1)]


def word_features(word: str) -> Features:
    """The word, and its pieces, which together weigh as much."""
    marked = f"<{word}>"
    grams = [marked[start : start + size] for size in (3, 4, 5) for start in range(len(marked) - size + 1)]
    return {f"word {word}": 1.0} | dict.fromkeys(grams, len(grams) ** -0.5)


def skeleton_features(skeleton: str) -> Features:
    """A word has the same features here as where it is open: "#hostage" tells of "hostage"."""
    tokens = _TOKEN.findall(skeleton.lower())
    features = {
        f"pair {left} {right}": _STYLE for left, right in zip(["", *tokens], [*tokens, ""], strict=True)
    }
    for token in tokens:
        if token != BLANK:
            features |= word_features(token) if len(token) > 3 else {f"word {token}": _STYLE}
    return features
