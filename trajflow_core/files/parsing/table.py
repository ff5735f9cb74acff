"""What every source hands on."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, TypeVar

import pandas as pd

from ..metadata import Metadata

Rows = TypeVar("Rows", pd.Series, pd.DataFrame)


@dataclass(eq=False)
class Table:
    """Rows under the source's own column names: one per fix, or one per line."""

    rows: pd.DataFrame
    vertices: pd.DataFrame | None = None  # see `shapes`; where the format keeps them apart from the rows
    crs: Any = None
    metadata: Metadata | None = None  # only the product's own files have it
    headerless: bool = False  # the columns are then named 1, 2, ...
    skipped: Counter[str] = field(default_factory=Counter)  # rows that the reader could not take
    assumed_zone: str | None = None  # of times that state none, by the format's own rule (GPX: UTC)


class Chunks:
    """A source as one or more tables, which can be gone through again. Only the first stays in memory."""

    def __init__(self, read: Callable[[], Iterable[Table]]) -> None:
        self._read = read
        self.first, *more = islice(read(), 2)
        self._has_more = bool(more)

    @staticmethod
    def of(table: Table) -> "Chunks":
        return Chunks(lambda: [table])

    def __iter__(self) -> Iterator[Table]:
        yield self.first
        if self._has_more:
            yield from islice(self._read(), 1, None)

    def column(self, name: str) -> Iterator[pd.Series]:
        return (table.rows[name] for table in self)

    def whole(self) -> Table:
        return replace(self.first, rows=pd.concat(table.rows for table in self))


def head(chunks: Iterable[Rows], count: int) -> Rows:
    """The first rows, from as few chunks as hold them."""
    found: list[Rows] = []
    for chunk in chunks:
        found.append(chunk.iloc[:count])
        if (count := count - len(chunk)) <= 0:
            break
    return pd.concat(found)
