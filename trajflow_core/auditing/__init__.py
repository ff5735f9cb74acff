"""What a model and its trips give away about the people whom it learned from."""

from .checks import audit
from .findings import FAIL, PASS, TOO_FEW, Finding
from .result import Audit

__all__ = ["FAIL", "PASS", "TOO_FEW", "Audit", "Finding", "audit"]
