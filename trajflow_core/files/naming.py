"""Each trip's id, person and mode."""

import numpy as np
import pandas as pd
import pyarrow as pa

from .options import ReadingOptions
from .parsing.values import unique
from .summary import Summary

UNKNOWN_PERSON = "unknown"


def trip_table(
    trips: pd.DataFrame, sequences: pd.DataFrame, columns: set[str], options: ReadingOptions, summary: Summary
) -> pd.DataFrame:
    """The table of trips cut from these sequences, whose sources had these columns."""
    origin = sequences.iloc[trips["sequence"].to_numpy()].reset_index(drop=True)
    ids = given = origin["trip_id"]
    if given.hasnans:
        # Given ids go first, so that no made-up number displaces one.
        numbers = pd.Series(np.arange(1, len(trips) + 1))[given.isna()]
        ids = pd.concat([given.dropna(), _as_text(numbers)])
    ids = unique(ids).sort_index()
    if renamed := int((given.notna() & (ids != given)).sum()):
        summary.remark(f"Trips that shared an id with another and were given a suffix like -2: {renamed:,}.")
    table = pd.DataFrame({"trip_id": ids, "mode": trips["mode"]})
    if options.person_per == "trip":
        table["user_id"] = origin["user_id"].fillna("trip-" + ids)
    elif options.person_per == "file":
        table["user_id"] = origin["user_id"].fillna("file-" + _as_text(origin["file"] + 1))
    elif "user_id" in columns:
        table["user_id"] = origin["user_id"].fillna(UNKNOWN_PERSON)
    if "on_atlas" in columns:
        table["on_atlas"] = trips.get("on_atlas", np.nan)
    return table


def _as_text(numbers: pd.Series) -> pd.Series:
    return pd.Series(pa.array(numbers).cast(pa.large_string()), numbers.index, "str")
