"""Many small text files as a few tables, since working out how to read a table takes some milliseconds."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..metadata import KEY
from ..parsing.table import Table
from .delimited import parse_block, table_of
from .encoding import encoding_of, read_text
from .headers import IsHeader, Layout, layout_of

HEAD_LINES = 12  # fewer than for a file on its own; one with a longer title is left to be read so


class SmallFile(NamedTuple):
    number: int
    layout: Layout
    text: str  # below the header, ending in a line break
    encoding: str
    partition: Mapping[str, str | None]


def grouped(
    files: Iterable[tuple[Path, Mapping[str, str | None]]], is_header: IsHeader, encoding: str | None
) -> tuple[list[list[SmallFile]], list[int]]:
    """The files that have the same columns, and the numbers of those that need reading on their own."""
    groups: dict[object, list[SmallFile]] = defaultdict(list)
    others = []
    for number, (path, partition) in enumerate(files):
        if body := _body(path, is_header, encoding):
            file = SmallFile(number, *body, partition)
            groups[file.layout, file.encoding, tuple(partition)].append(file)
        else:
            others.append(number)
    return list(groups.values()), others


def stacked(files: list[SmallFile]) -> tuple[Table, np.ndarray] | None:
    """One table of a group's rows, and each row's place in `files`. None unless each line is a row."""
    layout, ends = files[0].layout, np.cumsum([file.text.count("\n") for file in files])
    block = parse_block("".join(file.text for file in files), layout, 0, is_last=True)
    overlong = np.bincount(np.searchsorted(ends, block.overlong, "right"), minlength=len(files))
    mostly_overlong = 2 * overlong > np.diff(ends, prepend=0)  # such a file is refused on its own
    if len(block.numbers) + len(block.overlong) != ends[-1] or mostly_overlong.any():
        return None
    table = table_of(block, layout)
    place = np.searchsorted(ends, table.rows.index, "right")
    for name in files[0].partition:
        if name not in table.rows:
            values = pa.array([file.partition[name] for file in files], pa.large_string())
            table.rows[name] = values.take(place).to_pandas().array
    return table, place


def _body(path: Path, is_header: IsHeader, encoding: str | None) -> tuple[Layout, str, str] | None:
    with suppress(ValueError, OSError):  # reading the file on its own will report it
        encoding = encoding_of(path, encoding)
        lines = read_text(path, encoding).split("\n", HEAD_LINES)
        layout = layout_of(lines[:HEAD_LINES], is_header)
        text = "\n".join(lines[layout.start :]).rstrip("\n")
        if KEY in layout.names:  # the product's own file, whose marks are read with it
            return None
        if text and (layout.recognised or (layout.headerless and not layout.start)):
            return layout, text + "\n", encoding
    return None
