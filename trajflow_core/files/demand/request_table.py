"""A table of requests. Unlike in a log, a cell that cannot be read is an error, and its row is named."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import Advice, TrajFlowError
from ..metadata import KEY
from ..parsing import columns
from ..parsing.values import labels, matches, numbers, text_of
from ..sources.delimited import read_delimited
from ..sources.layers import read_parquet
from ..sources.unpacking import unpacked
from ..sources.workbooks import WORKBOOKS, read_workbook
from . import clocks

TOTALS = ("total", "totals", "sum", "grandtotal", "合計", "計", "総計")


@dataclass
class RequestTable:
    rows: pd.DataFrame  # indexed by the row numbers that the user sees
    roles: dict[str, str]  # the name of the column that has each role
    used: set[str] = field(default_factory=set)  # the columns that have been read

    @staticmethod
    def read(
        path: Path, roles: Mapping[str, str], encoding: str | None, layer: str | None, least_columns: int = 2
    ) -> "RequestTable":
        """The header is the first row with so many known names."""

        def is_header(names: Sequence[str]) -> bool:
            return len(columns.find(names, roles)) >= least_columns

        with unpacked(path) as files:
            if len(files) != 1:
                raise TrajFlowError("Give one CSV, Excel or Parquet file.")
            file = files[0].path
            if file.suffix.lower() == ".parquet":
                rows = read_parquet(file).whole().rows
                rows.index += 1
            elif file.suffix.lower() in WORKBOOKS:
                rows = read_workbook(file, is_header, layer, needs_header=True).whole().rows
            else:
                rows = read_delimited(file, is_header, encoding, needs_header=True).whole().rows
        if not len(rows):
            raise TrajFlowError("There are no rows below the header.")
        is_total = columns.plain(rows.iloc[-1, 0]) in TOTALS and len(rows) > 1
        return RequestTable(rows.iloc[:-1] if is_total else rows, columns.find(list(rows.columns), roles))

    def __contains__(self, role: str) -> bool:
        return role in self.roles

    def __getitem__(self, role: str) -> pd.Series:
        self.used.add(self.roles[role])
        return self.rows[self.roles[role]]

    def advice(self) -> tuple[Advice, ...]:
        """Names the unused columns, since a misspelt one would leave its choice to the model unnoticed."""
        unused = [name for name in self.rows.columns if name not in {*self.used, KEY} and name[:1] != "#"]
        return (Advice(f"These columns were not used: {columns.listed(unused)}."),) if unused else ()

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

    def amounts(
        self, role: str, expected: str, low: float = 0, parse: Callable[[pd.Series], np.ndarray] = numbers
    ) -> np.ndarray:
        """As `values`, for numbers that may be large enough to have a thousands separator."""
        if role in self:
            text = text_of(self[role])
            grouped = matches(text, r"^\s*[1-9]\d{0,2}[.,]\d{3}\s*$")
            # Other numbers with decimals would show which mark this file uses for them.
            if self[role].dtype == "str" and not (matches(text, "[.,]") & ~grouped).any():
                self.check(role, ~grouped, "clear: the mark may be for thousands or for decimals")
        return self.values(role, low, 1e15, expected, parse)

    def labels(self, role: str) -> pd.Series:
        names = labels(self[role], keywords=role == "mode") if role in self else [None] * len(self.rows)
        return pd.Series(names).astype("str")

    def period(self) -> pd.DataFrame:
        """A start with no end is the hour from then on."""
        expected = "an hour like 7, 7.5 or 07:30"
        start, end = (self.values(role, 0, 47, expected, clocks.hours) for role in ("from_hour", "to_hour"))
        if "period" in self and "from_hour" not in self:
            start, end = clocks.spans(self["period"])
            self.check("period", ~np.isnan(start), "a span like 07:00-09:00")
        self.refuse(np.isnan(start) & ~np.isnan(end), "the period has an end but no start.")
        return pd.DataFrame({"from_hour": start, "to_hour": np.where(np.isnan(end), start + 1, end)})
