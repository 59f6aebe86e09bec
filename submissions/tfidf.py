"""The baseline: TF-IDF and logistic regression."""

from rumorbench import Predictor, TrainingTask, entry
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline


@entry(title="TF-IDF and logistic regression")
def build(task: TrainingTask) -> Predictor:
    model = make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(C=30, max_iter=1000))
    return model.fit(task.train.texts, task.train.labels)
