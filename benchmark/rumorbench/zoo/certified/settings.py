"""The certified detector's settings."""

from dataclasses import dataclass, fields
from typing import Any

from rumorbench.errors import RumorbenchError, unknown
from rumorbench.zoo.detector import require_size


@dataclass(frozen=True)
class Settings:
    ridge: float = 0.1
    """The kernel regression's penalty."""
    offset: float = 0.0
    """Added to a similarity before it is squared. With more, unlike posts count too."""
    threshold: float = 0.1
    """The similarity below which two posts' open words are not compared."""
    shared: float = 2.0
    """The weight of open words that a text shares with similar training posts."""
    linear: float = 0.02
    """The weight of the linear model."""
    decay: float = 0.5
    """The linear model's penalty."""
    harm: float = 1.5
    """The linear model is trained against so many times the harm of the worst variant."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            require_size(name, value)
        if not self.ridge or self.threshold >= 1:
            raise RumorbenchError("The setting ridge must be above 0, and threshold below 1.")

    @classmethod
    def of(cls, settings: dict[str, Any]) -> "Settings":
        names = [field.name for field in fields(cls)]
        for name in sorted(settings.keys() - names):
            raise unknown("setting", name, names)
        return cls(**settings)
