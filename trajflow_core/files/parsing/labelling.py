"""Whose each fix of a source is, and of which trip and mode."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .table import Chunks
from .values import are_whole, labels, numbers

LABELS = ("trip_id", "user_id", "mode")
COUNTED_EXACTLY = 2**20  # different ids; more are estimated, to within about a thousandth


class Labeller:
    def __init__(self, tables: Chunks, roles: dict[str, str]) -> None:
        self._roles = roles
        self._fractional = {
            role
            for role in (*LABELS, "id")
            if role in roles
            and pd.api.types.is_float_dtype(tables.first.rows[roles[role]])
            and not all(are_whole(column.dropna()) for column in tables.column(roles[role]))
        }
        self.ids = [
            role for role in ("trip_id", "user_id") if role in roles and self._is_filled(tables, role)
        ]
        # A bare `id` that repeats may mark people or trips. It keeps logs apart, and vouches for no person.
        self._has_logs = not self.ids and "id" in roles and self._id_repeats(tables)
        self._logs = pa.array([], pa.large_string())

    def read(self, rows: pd.DataFrame) -> dict[str, pd.Categorical | np.ndarray]:
        found: dict[str, pd.Categorical | np.ndarray] = {role: self._labels(rows, role) for role in self.ids}
        if "mode" in self._roles and len((modes := self._labels(rows, "mode")).categories):
            found["mode"] = modes
        if "on_atlas" in self._roles:
            found["on_atlas"] = numbers(rows[self._roles["on_atlas"]])
        if "state" in self._roles:
            found["staying"] = np.asarray(self._labels(rows, "state") == "STAY")
        return found

    def logs(self, rows: pd.DataFrame) -> np.ndarray:
        """Each row's log, numbered from 1 through the whole source; 0 for none."""
        if not self._has_logs:
            return np.zeros(len(rows), np.int32)
        ids = self._labels(rows, "id")
        names = pa.array(ids.categories, pa.large_string())
        self._logs = pc.unique(pa.chunked_array([self._logs, names]))
        return np.append(pc.index_in(names, self._logs).to_numpy() + 1, np.int32(0))[ids.codes]

    def _labels(self, rows: pd.DataFrame, role: str) -> pd.Categorical:
        column = rows[self._roles[role]]
        return labels(column.astype("str") if role in self._fractional else column, role in ("mode", "state"))

    def _is_filled(self, tables: Chunks, role: str) -> bool:
        tries = (
            rows for table in tables for rows in (table.rows.iloc[:1], table.rows)
        )  # one row often tells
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
