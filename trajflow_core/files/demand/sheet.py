"""A table that someone typed. Unlike in a log, each cell is meant, so a wrong one stops the reading."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from ...data.requests import MAX_TRIPS
from ...errors import TrajFlowError
from ..parsing import columns
from ..parsing.values import labels, matches, numbers, text_of
from ..sources.delimited import read_delimited
from ..sources.layers import read_parquet
from ..sources.unpacking import unpacked

TOTALS = ("total", "totals", "sum", "grandtotal", "合計", "計", "総計")


@dataclass
class Sheet:
    rows: pd.DataFrame  # indexed by the row numbers that the user sees
    roles: dict[str, str]
    used: set[str] = field(default_factory=set)

    @staticmethod
    def read(path: Path, roles: Mapping[str, str], encoding: str | None) -> "Sheet":
        with unpacked(path) as files:
            if len(files) != 1 or files[0].path.suffix.lower() in (".xlsx", ".xls"):
                raise TrajFlowError("Give one CSV or Parquet file.")
            if files[0].path.suffix.lower() == ".parquet":
                rows = read_parquet(files[0].path).whole().rows
                rows.index += 1
            else:
                chunks = read_delimited(
                    files[0].path,
                    lambda names: len(columns.find(names, roles)) > 1,
                    encoding,
                    needs_header=True,
                )
                rows = chunks.whole().rows
        if not len(rows):
            raise TrajFlowError("There are no rows below the header.")
        is_total = columns.plain(rows.iloc[-1, 0]) in TOTALS and len(rows) > 1
        return Sheet(rows.iloc[:-1] if is_total else rows, columns.find(list(rows.columns), roles))

    def __contains__(self, role: str) -> bool:
        return role in self.roles

    def __getitem__(self, role: str) -> pd.Series:
        self.used.add(self.roles[role])
        return self.rows[self.roles[role]]

    def warn_of_unused(self) -> None:
        """A misspelt column would otherwise leave its choice to the model unnoticed."""
        if unused := [name for name in self.rows.columns if name not in self.used and name[0] != "#"]:
            logging.getLogger(__name__).warning(f"These columns were not used: {columns.listed(unused)}.")

    def filled(self, role: str) -> np.ndarray:
        return matches(text_of(self[role]), r"\S")

    def refuse(self, wrong: np.ndarray, problem: str) -> None:
        if wrong.any():
            rows = self.rows.index[wrong].unique()
            raise TrajFlowError(
                f"{'Rows' if len(rows) > 1 else 'Row'} {columns.listed(list(rows), 10)}: {problem}"
            )

    def check(self, role: str, valid: np.ndarray, expected: str) -> None:
        """Refuse the filled cells that are not valid."""
        if (wrong := self.filled(role) & ~valid).any():
            self.refuse(
                wrong, f"{self.roles[role]} is {str(self[role][wrong].iloc[0])[:40]!r}, not {expected}."
            )

    def values(
        self,
        role: str,
        low: float,
        high: float,
        expected: str,
        parse: Callable[[pd.Series], np.ndarray] = numbers,
    ) -> np.ndarray:
        """NaN where the cell is blank or the column absent."""
        if role not in self:
            return np.full(len(self.rows), np.nan)
        values = parse(self[role])
        self.check(role, (values >= low) & (values <= high), expected)
        return values

    def amounts(self, role: str, expected: str, low: float = 0) -> np.ndarray:
        if role in self:
            text = text_of(self[role])
            grouped = matches(text, r"^\s*[1-9]\d{0,2}[.,]\d{3}\s*$")
            # Other numbers with decimals would show which mark this file uses for them.
            if self[role].dtype == "str" and not (matches(text, "[.,]") & ~grouped).any():
                self.check(role, ~grouped, "clear: the mark may be for thousands or for decimals")
        return self.values(role, low, 1e15, expected)

    def labels(self, role: str) -> pd.Series:
        names = labels(self[role], keywords=role == "mode") if role in self else [None] * len(self.rows)
        return pd.Series(names).astype("str")


def repeated(table: pd.DataFrame, counts: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """The rows that have any trips, and how many. A row with a trip id is repeated, as each needs its own."""
    if not 0 < counts.sum() <= MAX_TRIPS:
        raise TrajFlowError(f"This asks for {counts.sum():,.0f} trips; it must be from 1 to {MAX_TRIPS:,}.")
    named = table["trip_id"].notna().to_numpy() if "trip_id" in table else False
    rows = np.repeat(np.arange(len(table)), np.where(named, counts, counts > 0).astype(np.int64))
    return table.take(rows).reset_index(drop=True), np.where(named, 1, counts)[rows].astype(np.int64)
