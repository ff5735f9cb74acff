"""Whose each fix of a source is, and of which trip and mode."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...runtime.groups import groups_of
from .table import Chunks
from .values import NULL_WORDS, are_whole, is_word, labels, numbers, without

LABELS = ("trip_id", "user_id", "mode")
NO_ID = rf"{NULL_WORDS}|unknown|anonymous|unassigned|-1|-9+|android|ios|iphone|ipad"
# Phones whose owners opt out of tracking all send the same id of zeros. Short ones, such as 000, are real.
PLACEHOLDER = r"(0[-:]?){12,}|(f[-:]?){12,}"
COUNTED_EXACTLY = 2**20  # different ids; more are estimated, to within about a thousandth


def ids_of(column: pd.Series, caseless: bool = False) -> pd.Categorical:
    """A column's ids, without the words that stand for none."""
    ids = without(labels(column), NO_ID)
    if not caseless:
        return ids
    codes, names = pd.factorize(ids.categories.str.lower())
    return pd.Categorical.from_codes(np.append(codes, -1)[ids.codes], names)


class LabelReader:
    def __init__(self, tables: Chunks, roles: dict[str, str], zero_is_no_trip: bool = False) -> None:
        self._roles = roles
        self._as_written = tables.first.metadata is not None
        self._no_trip = f"{NO_ID}|0" if zero_is_no_trip else NO_ID
        self._fractional = {
            role
            for role in (*LABELS, "household", "id")
            if role in roles
            and pd.api.types.is_float_dtype(tables.first.rows[roles[role]])
            and not all(are_whole(column.dropna()) for column in tables.column(roles[role]))
        }
        self.ids = [
            role for role in ("trip_id", "user_id") if role in roles and self._is_filled(tables, role)
        ]
        # The role `id` keeps logs apart. Its values may mark people or trips, so they are not used as either.
        self.has_logs = "id" in roles and self._id_repeats(tables)
        self._logs = pa.array([], pa.large_string())

    def read(self, rows: pd.DataFrame) -> dict[str, Any]:
        found: dict[str, Any] = {role: self._labels(rows, role) for role in self.ids}
        if "user_id" in found and not self._as_written:
            if (placeholders := is_word(found["user_id"], PLACEHOLDER)).any():
                found["placeholder"] = placeholders
            if "household" in self._roles:
                found["user_id"] = _joined(self._labels(rows, "household"), found["user_id"])
        if "mode" in self._roles and len((modes := self._labels(rows, "mode")).categories):
            found["mode"] = modes
        if "on_atlas" in self._roles:
            found["on_atlas"] = numbers(rows[self._roles["on_atlas"]])
        if "state" in self._roles:
            found["staying"] = np.asarray(self._labels(rows, "state") == "STAY")
        return found

    def logs(self, rows: pd.DataFrame) -> np.ndarray:
        """Each row's log, numbered from 1 through the whole source; 0 for none."""
        if not self.has_logs:
            return np.zeros(len(rows), np.int32)
        ids = self._labels(rows, "id")
        names = pa.array(ids.categories.str.lower(), pa.large_string())
        self._logs = pc.unique(pa.chunked_array([self._logs, names]))
        return np.append(pc.index_in(names, self._logs).to_numpy() + 1, np.int32(0))[ids.codes]

    def _labels(self, rows: pd.DataFrame, role: str) -> pd.Categorical:
        column = rows[self._roles[role]]
        found = labels(
            column.astype("str") if role in self._fractional else column, role in ("mode", "state")
        )
        nothing = {"mode": NULL_WORDS, "trip_id": self._no_trip}.get(role, NO_ID)
        return found if self._as_written else without(found, nothing)

    def _is_filled(self, tables: Chunks, role: str) -> bool:
        # The first row usually tells, and is quicker to read than its chunk.
        tries = (rows for table in tables for rows in (table.rows.iloc[:1], table.rows))
        return any(len(self._labels(rows, role).categories) for rows in tries)

    def _id_repeats(self, tables: Chunks) -> bool:
        """Every row may have its own id, so they are counted by how densely the smallest hashes lie."""
        smallest, rows = np.empty(0, np.uint64), 0
        for table in tables:
            hashes = pd.util.hash_array(
                self._labels(table.rows, "id").categories.to_numpy(), categorize=False
            )
            smallest = np.sort(pd.unique(np.append(smallest, hashes)))[:COUNTED_EXACTLY]
            rows += len(table.rows)
        share = 1 if len(smallest) < COUNTED_EXACTLY else float(smallest[-1]) / 2**64
        return len(smallest) / share <= rows / 3


def _joined(households: pd.Categorical, people: pd.Categorical) -> pd.Categorical:
    """Ids such as 7001/2."""
    group, first = groups_of(households.codes, people.codes)
    household, person = (pd.Series(ids[first]).astype("str") for ids in (households, people))
    return labels(household.fillna("") + "/" + person)[group]
