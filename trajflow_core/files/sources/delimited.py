"""CSV and its kin, with every cell as text."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ...data import limits
from ...errors import TrajFlowError
from ..parsing.columns import NoFixesError
from ..parsing.table import Chunks, Table
from ..parsing.values import FORMULA
from .encoding import encoding_of
from .headers import HEAD_LINES, IsHeader, Layout, layout_of, single_spaced, split_lines

TOO_LONG = f"A line is longer than the limit of {limits.LINE_BYTES // 2**20} MB, or a quote is never closed."
EXTRA_CELLS = "more cells than the header"


class Block(NamedTuple):
    """Consecutive rows. They are numbered as a spreadsheet would show them."""

    cells: pa.Table
    numbers: np.ndarray
    overlong: list[int]  # the numbers of rows left out for having too many cells


def read_delimited(
    path: Path, is_header: IsHeader, encoding: str | None = None, needs_header: bool = False
) -> Chunks:
    """The table below any title. Its index is the row number that a spreadsheet would show."""
    encoding = encoding_of(path, encoding)
    return _read(lambda newline: path.open(encoding=encoding, newline=newline), is_header, needs_header)


def read_delimited_text(text: str, is_header: IsHeader, needs_header: bool = False) -> Chunks:
    return _read(lambda newline: io.StringIO(text, newline), is_header, needs_header)


def _read(open_text: Callable[[str | None], IO[str]], is_header: IsHeader, needs_header: bool) -> Chunks:
    with open_text(None) as file:
        layout = layout_of(list(islice(lines_of(file), HEAD_LINES)), is_header, needs_header)
    # Prose, such as a README, looks like a ragged table under an unknown header.
    error = TrajFlowError if layout.recognised or layout.headerless else NoFixesError

    def read() -> Iterator[Table]:
        kept, extra, example = 0, 0, None
        with open_text(None if layout.separator == " " else "") as file:
            for text, is_last in _texts(file, layout):
                block = parse_block(text, layout, layout.start + 1 + kept + extra, is_last)
                kept, extra = kept + len(block.numbers), extra + len(block.overlong)
                example = example or min(block.overlong, default=None)
                if extra and (needs_header or (is_last and extra > kept)):
                    raise error(
                        f"Row {example} has {EXTRA_CELLS}. "
                        f"Put quotes around values that hold {layout.separator!r}."
                    )
                yield table_of(block, layout)

    return Chunks(read)


def lines_of(file: IO[str]) -> Iterator[str]:
    while line := file.readline(limits.LINE_BYTES + 1):
        if len(line) > limits.LINE_BYTES:
            raise TrajFlowError(TOO_LONG)
        yield line


def _texts(file: IO[str], layout: Layout) -> Iterator[tuple[str, bool]]:
    """The text below the header in pieces of whole rows, and whether each is the last."""
    lines, closed = lines_of(file), _closed_quotes(layout.separator)
    for _ in range(layout.start):
        next(lines, "")
    text = file.read(limits.BATCH_BYTES).lstrip("\ufeff") + next(lines, "")
    while True:
        if '"' in text and not pc.match_substring_regex(text, f"^{closed}$").as_py():
            text += _rest_of_row(lines, closed)
        following = file.read(limits.BATCH_BYTES) + next(lines, "")
        yield text, not following
        if not (text := following):
            return


def _closed_quotes(separator: str) -> str:
    """A pattern for text that ends outside quotes. A quote opens only at the start of a cell."""
    ends = rf"\x{ord(separator):02x}\r\n"
    cell = rf'(?:"[^"]*(?:""[^"]*)*")?(?:[^"{ends}][^{ends}]*)?'
    return f"{cell}(?:[{ends}]{cell})*"


def _rest_of_row(lines: Iterator[str], closed: str) -> str:
    """The lines that finish a row which has a quote open."""
    rest = io.StringIO()
    for line in lines:
        rest.write(line)
        if rest.tell() > limits.LINE_BYTES:
            raise TrajFlowError(TOO_LONG)
        if '"' in line and re.fullmatch(closed, '"' + line):
            break
    return rest.getvalue()


def parse_block(text: str, layout: Layout, first: int, is_last: bool) -> Block:
    """Rows numbered from `first`. Short ones are padded."""
    width = len(layout.names)
    uneven: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[first - 1 + row.number] = row.text
        return "skip"

    reading, converting = _options(layout.names, limits.LINE_BYTES)
    parsing = pyarrow.csv.ParseOptions(
        delimiter=layout.separator,
        newlines_in_values=True,
        ignore_empty_lines=False,
        invalid_row_handler=set_aside,
    )
    text = single_spaced(text) if layout.separator == " " else text
    try:
        # Arrow refuses an empty text.
        cells = pyarrow.csv.read_csv(pa.BufferReader(text.encode() or b"\n"), reading, parsing, converting)
    except pa.ArrowInvalid as error:
        if "straddl" in str(error):  # Arrow's word for a row larger than its buffer
            raise TrajFlowError(TOO_LONG) from None
        raise
    numbers = np.arange(first, first + len(cells) + len(uneven))
    if is_last and '"' in text:  # an open quote takes the rest of the file into the last row
        last = uneven.get(numbers[-1]) or "".join(column[-1].as_py() for column in cells.columns)
        if len(last.splitlines()) > 2 and (last.count('"') % 2 or last.endswith(("\n", "\r"))):
            raise TrajFlowError(f"A quote in row {numbers[-1]} is never closed.")
    if not uneven:
        return Block(cells, numbers, [])
    lines = [line.replace("\r", " ").replace("\n", " ") for line in uneven.values()]
    rows = dict(zip(uneven, split_lines(lines, layout.separator), strict=True))
    padded = {number: (row + [""] * width)[:width] for number, row in rows.items() if not any(row[width:])}
    numbers = np.append(numbers[~np.isin(numbers, list(uneven))], np.array(list(padded), np.int64))
    if padded:
        more = pa.table(list(zip(*padded.values(), strict=True)), schema=cells.schema)
        cells = pa.concat_tables([cells, more]).take(np.argsort(numbers))
    return Block(cells, np.sort(numbers), [number for number in rows if number not in padded])


@lru_cache(16)
def _options(names: tuple[str, ...], size: int) -> tuple[pyarrow.csv.ReadOptions, pyarrow.csv.ConvertOptions]:
    # Arrow numbers the uneven rows only when it runs on one thread.
    reading = pyarrow.csv.ReadOptions(column_names=names, block_size=size, use_threads=False)
    return reading, pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()))


def table_of(block: Block, layout: Layout) -> Table:
    rows = _unescaped(_without_blanks(block.cells.to_pandas().set_axis(block.numbers)))
    return Table(rows, headerless=layout.headerless, skipped=Counter({EXTRA_CELLS: len(block.overlong)}))


def _without_blanks(rows: pd.DataFrame) -> pd.DataFrame:
    keep = np.zeros(len(rows), bool)
    for name in rows.columns:
        keep |= (rows[name].str.strip() != "").to_numpy()
        if keep.all():
            return rows
    return rows[keep]


def _unescaped(rows: pd.DataFrame) -> pd.DataFrame:
    """Without the apostrophes that writing puts before text which a spreadsheet would run."""
    for name in rows.columns:
        if rows[name].str.startswith("'").any():
            rows[name] = rows[name].str.replace(f"^'({FORMULA})", r"\1", regex=True)
    return rows
