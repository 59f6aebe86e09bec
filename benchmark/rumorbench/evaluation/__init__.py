"""From a model and a task to a result."""

from rumorbench.evaluation.api import evaluate

__all__ = ["evaluate"]
