"""Two reference lines for the board: what can be had without telling rumors from news at all."""

import numpy as np
from rumorbench import Predictor, TrainingTask, entry
from rumorbench.threat import english
from rumorbench.threat.words import candidates, tokens
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline


class Constant:
    def __init__(self, answer: np.ndarray) -> None:
        self.answer = answer

    def predict_proba(self, texts: list[str]) -> np.ndarray:
        return np.tile(self.answer, (len(texts), 1))


@entry(title="Always the commonest training class", floor=True)
def constant(task: TrainingTask) -> Predictor:
    return Constant(np.bincount(task.train.labels, minlength=len(task.classes)) / len(task.train))


def could_be_edited(word: str) -> bool:
    """Under any part of speech, since an edit can change the tags of the words around it."""
    return word not in english.protected() and any(english.lemmas(word, pos) for pos in "nvar")


def fixed_tokens(text: str) -> list[str]:
    """Hashtags, handles, links, numbers, names and stop words: the same in every variant of a post."""
    open_to_edits = {
        start for _, start, end, _ in candidates(text) if could_be_edited(text[start:end].lower())
    }
    return [
        text[start:end].lower()
        for _, start, end, _ in tokens(text)
        if start < end and start not in open_to_edits
    ]


@entry(title="TF-IDF on the tokens that cannot be edited", floor=True)
def uneditable(task: TrainingTask) -> Predictor:
    model = make_pipeline(
        TfidfVectorizer(analyzer=fixed_tokens, sublinear_tf=True), LogisticRegression(C=30, max_iter=1000)
    )
    return model.fit(task.train.texts, task.train.labels)
