"""Many small text files as a few tables, since working out how to read a table takes some milliseconds."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..parsing.table import Table
from .delimited import Block, parse_block, table_of
from .encoding import encoding_of, read_text
from .headers import IsHeader, Layout, layout_of

HEAD_LINES = 12  # fewer than for a file on its own; one with a longer title is left to be read so


class SmallFile(NamedTuple):
    number: int
    layout: Layout
    block: Block
    encoding: str
    partition: Mapping[str, str | None]


def grouped(
    files: Iterable[tuple[Path, Mapping[str, str | None]]], is_header: IsHeader, encoding: str | None
) -> tuple[list[list[SmallFile]], list[int]]:
    """The files that have the same columns, and the numbers of those that need reading on their own."""
    groups: dict[object, list[SmallFile]] = defaultdict(list)
    others = []
    for number, (path, partition) in enumerate(files):
        if parsed := _parsed(path, is_header, encoding):
            file = SmallFile(number, *parsed, partition)
            groups[file.layout, file.encoding, tuple(partition)].append(file)
        else:
            others.append(number)
    return list(groups.values()), others


def stacked(files: list[SmallFile]) -> tuple[Table, np.ndarray]:
    """One table of a group's rows, and each row's place in `files`."""
    cells = pa.concat_tables(file.block.cells for file in files).combine_chunks()
    overlong = [number for file in files for number in file.block.overlong]
    table = table_of(Block(cells, np.arange(len(cells)), overlong), files[0].layout)
    place = np.repeat(np.arange(len(files)), [len(file.block.numbers) for file in files])[table.rows.index]
    for name in files[0].partition:
        if name not in table.rows:
            values = pa.array([file.partition[name] for file in files], pa.large_string())
            table.rows[name] = values.take(place).to_pandas().array
    return table, place


def _parsed(path: Path, is_header: IsHeader, encoding: str | None) -> tuple[Layout, Block, str] | None:
    with suppress(ValueError, OSError):  # reading the file on its own will report it
        encoding = encoding_of(path, encoding)
        lines = read_text(path, encoding).split("\n", HEAD_LINES)
        layout = layout_of(lines[:HEAD_LINES], is_header)
        if layout.recognised or (layout.headerless and not layout.start):
            block = parse_block("\n".join(lines[layout.start :]), layout, 1, is_last=True)
            if len(block.overlong) < len(block.numbers):
                return layout, block, encoding
    return None
