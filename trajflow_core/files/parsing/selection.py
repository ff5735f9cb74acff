"""The rows that a user's `where` leaves out. They are flagged and not removed, since they end trips."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...errors import Option, TrajFlowError
from . import columns
from .labelling import LABELS
from .values import labels


def unselected_rows(rows: pd.DataFrame, where: Mapping[str, Any], roles: Mapping[str, str]) -> np.ndarray:
    """A row is selected if each of the columns has one of its values. A role's name stands for its column."""
    selected, names = np.ones(len(rows), bool), list(rows.columns)
    for wanted, values in where.items():
        if (name := columns.column_named(names, str(wanted)) or roles.get(wanted)) is None:
            raise TrajFlowError(
                f"There is no column {wanted!r} to select by. The columns are: {columns.listed(names)}.",
                Option("where", {"COLUMN": "VALUE"}),
            )
        found = labels(rows[name])
        allowed = pd.Series(
            list(values) if isinstance(values, list | tuple | set) else [values], dtype=object
        )
        matching = _comparable(found.categories.to_series()).isin(_comparable(allowed.map(str)))
        selected &= np.append(matching, "" in set(allowed))[found.codes]
    return ~selected


def unselected_fixes(fixes: pd.DataFrame, where: Mapping[str, Any]) -> np.ndarray:
    """The flags of fixes. Those that came from no table, such as GeoLife's, are selected by their labels."""
    flags = (
        fixes["unselected"].to_numpy(float, copy=True)
        if "unselected" in fixes
        else np.full(len(fixes), np.nan)
    )
    if (unflagged := np.isnan(flags)).any():
        flags[unflagged] = unselected_rows(fixes.filter(LABELS)[unflagged], where, {})
    return flags == 1


def _comparable(text: pd.Series) -> pd.Series:
    """One spelling for 1, 1.0 and True, and for words in any case."""
    text = text.astype("str").str.normalize("NFKC").str.strip().str.lower()
    return text.str.replace(r"^(-?\d+)[.,]0*$", r"\1", regex=True).replace({"true": "1", "false": "0"})
