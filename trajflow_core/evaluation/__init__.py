"""Scores of generated trips against real ones, beside what simple references score."""

from .compression import compression
from .report import Report
from .scoring import evaluate

__all__ = ["Report", "compression", "evaluate"]
