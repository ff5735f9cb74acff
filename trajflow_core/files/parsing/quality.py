"""What a source says about the quality of its own fixes."""

import re

import numpy as np
import pandas as pd

from ..options import ReadingOptions
from . import columns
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
        flags["coarse"] = _amounts(rows[roles["accuracy"]]) * UNITS.get(unit, 1) > options.max_accuracy
    elif "hdop" in roles:
        flags["coarse"] = numbers(rows[roles["hdop"]]) * METRES_PER_HDOP > options.max_accuracy
    for role, words in (("valid", NO_FIX), ("invalid", TRUE_WORDS)):
        if role in roles and not options.keep_invalid:
            flags["invalid"] = flags.get("invalid", False) | is_word(labels(rows[roles[role]]), words)
    return flags


def choose_validity(rows: pd.DataFrame, roles: dict[str, str]) -> None:
    """A column named fix may just count the fixes, and one named status may hold NMEA's A and V."""
    if "valid" in roles and len(labels(rows[roles["valid"]]).categories) > 9:
        del roles["valid"]
    for name in columns.matching(list(rows.columns), "status"):
        if set(labels(rows[name].astype("str"), keywords=True).categories) == {"A", "V"}:
            roles.setdefault("valid", name)


def _amounts(column: pd.Series) -> np.ndarray:
    """Numbers, which may be written like ±12 m."""
    return numbers(column.str.strip("± m") if column.dtype == "str" else column)
