"""Fixes in any order, spilled to disk and read back in partitions of whole sequences.

A sequence is a set of fixes that may join in a trip. Memory holds one row for each, and none per fix.

DuckDB could do this sort, but takes about three times as long, and its temporary files have names, so that
private fixes stay on the disk after `kill -9`. Ours have none.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from ..data import limits
from ..runtime.groups import groups_of
from ..runtime.ragged import offsets_of
from ..runtime.spill import Spill, split
from .timezones import RowOrder

KEYS = ["user_id", "file", "part", "kind", "trip_id"]
CARRIED = [
    "time",
    "lat",
    "lon",
    "zoneless",
    "assumed_utc",
    "assumed_local",
    "kind",
    "mode",
    "on_atlas",
    "unselected",
]


class Sequences:
    def __init__(self) -> None:
        self.count = 0  # of fixes
        self.columns: set[str] = set()  # that any source had
        self.row_order = RowOrder()
        self.has_zoneless = False
        self._fixes, self._numbers = Spill(), Spill()  # each batch, and its sequences' rows in `_known`
        self._known = pd.DataFrame()  # the keys and size of each sequence
        self._waiting: dict[int, pd.DataFrame] = {}  # the same for each batch that is not merged in yet

    def add(self, fixes: pd.DataFrame) -> None:
        self.columns |= set(fixes.columns)
        if not len(fixes):
            return
        sequence, keys = _numbered(fixes)
        if (zoneless := fixes["zoneless"].to_numpy()).any():
            self.has_zoneless = True
            self.row_order.add(fixes["time"].to_numpy()[zoneless], sequence[zoneless], keys)
        rows = {name: pa.array(fixes[name]) for name in CARRIED if name in fixes}
        rows["has_person"] = pa.array(keys["user_id"].notna().to_numpy()[sequence])
        self._fixes.append(self.count, pa.table({**rows, "sequence": sequence}))
        self._waiting[self.count] = keys.assign(size=np.bincount(sequence))
        self.count += len(fixes)
        # Merging only when the table would double keeps the total time linear.
        if sum(map(len, self._waiting.values())) > len(self._known):
            self._merge()

    def positions(self, most: int) -> tuple[np.ndarray, np.ndarray]:
        """Up to `most` latitudes and longitudes, at even steps through the input."""
        stride = self.count // most + 1
        chosen = pa.concat_tables(
            rows.select(["lat", "lon"]).take(np.arange(-start % stride, len(rows), stride))
            for start, rows in zip(self._fixes.partitions, self._fixes, strict=True)
        )
        return chosen["lat"].to_numpy(), chosen["lon"].to_numpy()

    def regrouped(self) -> tuple[pd.DataFrame, Iterator[pa.Table]]:
        """The sequences in order, and partitions of their fixes, whose `sequence` is a row of that table."""
        self._merge()
        people = self._known["user_id"]  # each gets the spelling in which they first appear
        known = self._known.assign(user_id=people.groupby(people.str.lower()).transform("first"))
        # Trips with ids keep the file's order. Others go by person, so that row order does not matter.
        if "trip_id" not in self.columns:
            known = known.sort_values(KEYS[:-1], na_position="first")
        rank = np.empty(len(known), np.int32)
        rank[known.index] = np.arange(len(known))
        partitions = _partitions(self._fixes, self._numbers, rank, known["size"].to_numpy())
        return known[["trip_id", "user_id", "file", "size"]].reset_index(drop=True), partitions

    def _merge(self) -> None:
        if not self._waiting:
            return
        parts = [self._known] * bool(len(self._known)) + list(self._waiting.values())
        keys = pd.concat(parts, ignore_index=True)
        caseless = keys.assign(user_id=keys["user_id"].str.lower())  # letter case makes no second person
        number, firsts = groups_of(*(pd.factorize(caseless[name])[0] for name in KEYS))
        ends = len(self._known) + offsets_of(np.array([len(part) for part in self._waiting.values()]))
        for at, batch in enumerate(self._waiting):
            self._numbers.append(batch, pa.table({"number": number[ends[at] : ends[at + 1]]}))
        sizes = np.bincount(number, keys["size"]).astype(np.int64)
        self._known, self._waiting = keys.iloc[firsts].reset_index(drop=True).assign(size=sizes), {}


def _numbered(fixes: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
    """Each fix's sequence in this batch, and their keys. Only a known person's fixes join across files."""
    keys = {name: fixes[name].to_numpy() for name in ("file", "part", "kind")}
    ids = {name: fixes[name].array for name in ("user_id", "trip_id") if name in fixes}
    if "user_id" in ids:
        keys["file"] = np.where((ids["user_id"].codes < 0) | (keys["part"] > 0), keys["file"], -1)
    codes = [*keys.values(), *(labels.codes for labels in ids.values())]
    changes = np.flatnonzero(np.append(True, np.any([code[1:] != code[:-1] for code in codes], axis=0)))
    number, firsts = groups_of(*(code[changes] for code in codes))
    rows = changes[firsts]
    table = pd.DataFrame({name: values[rows].astype(np.int64) for name, values in keys.items()})
    for name in ("user_id", "trip_id"):
        names = pa.array(ids[name][rows]).dictionary_decode() if name in ids else None
        table[name] = pd.Series(names, table.index, "str")
    return np.repeat(number.astype(np.int32), np.diff(changes, append=len(fixes))), table


def _partitions(fixes: Spill, numbers: Spill, rank: np.ndarray, sizes: np.ndarray) -> Iterator[pa.Table]:
    """Each is yielded as soon as it is complete, so that input already in order is not spilled twice."""
    partition_of = pd.factorize(offsets_of(sizes)[:-1] // limits.BATCH_FIXES)[0]
    missing = np.bincount(partition_of, sizes)
    due, held, later = 0, [], Spill()
    for rows, number in zip(fixes, numbers, strict=True):
        sequence = rank[number["number"].to_numpy()][rows["sequence"].to_numpy()]
        rows = rows.drop_columns("sequence").append_column("sequence", pa.array(sequence))
        for partition, part in split(partition_of[sequence], rows):
            missing[partition] -= len(part)
            if partition == due:
                held.append(part)
            else:
                later.append(partition, part)
            while due < len(missing) and not missing[due]:
                yield pa.concat_tables(held, promote_options="permissive")
                due += 1
                held = list(later.parts(due))
