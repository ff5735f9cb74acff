"""What a source says about the quality of its own fixes."""

import re

import numpy as np
import pandas as pd

from ..settings import ReadingOptions
from .values import FALSE_WORDS, TRUE_WORDS, is_word, labels, numbers

NO_FIX = rf"{FALSE_WORDS}|v|void|invalid|none|no[ _]?fix"  # NMEA writes V for void
UNITS = {"mm": 0.001, "cm": 0.01, "km": 1000, "ft": 0.3048, "feet": 0.3048}  # in metres
METRES_PER_HDOP = 5


def quality_flags(
    rows: pd.DataFrame, roles: dict[str, str], options: ReadingOptions
) -> dict[str, np.ndarray]:
    """`coarse` and `invalid` for each row, where there are columns to tell them by."""
    flags = {}
    if "accuracy" in roles:
        unit = re.split(r"[\W_]+", roles["accuracy"].lower().rstrip(")]"))[-1]
        flags["coarse"] = numbers(rows[roles["accuracy"]]) * UNITS.get(unit, 1) > options.max_accuracy
    elif "hdop" in roles:
        flags["coarse"] = numbers(rows[roles["hdop"]]) * METRES_PER_HDOP > options.max_accuracy
    for role, words in (("valid", NO_FIX), ("invalid", TRUE_WORDS)):
        if role in roles and not options.keep_invalid:
            flags["invalid"] = flags.get("invalid", False) | is_word(labels(rows[roles[role]]), words)
    return flags
