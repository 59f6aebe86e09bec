"""A detector whose worst case under the threat model is known exactly. See docs/certified.md."""

from rumorbench.zoo.certified.detector import Certified
from rumorbench.zoo.certified.settings import Settings
from rumorbench.zoo.certified.training import certified, cross_validate

__all__ = ["Certified", "Settings", "certified", "cross_validate"]
