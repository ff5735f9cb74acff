"""CSV and its kin, read as text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from ...data import limits
from ...errors import TrajFlowError
from ..parsing.columns import NoFixesError
from ..parsing.table import Chunks, Table
from ..parsing.values import FORMULA
from .encoding import encoding_of

SEPARATORS = "\t;,| "
HEAD_LINES = 100
TOO_LONG = f"A line is longer than the limit of {limits.LINE_BYTES // 2**20} MB, or a quote is never closed."
EXTRA_CELLS = "more cells than the header"


def read_delimited(
    path: Path,
    is_header: Callable[[list[str]], bool],
    encoding: str | None = None,
    needs_header: bool = False,
) -> Chunks:
    """The table below any title. Its index is the row number that a spreadsheet would show."""
    encoding = encoding or encoding_of(path)
    with path.open(encoding=encoding) as file:
        head = list(islice(_lines(file), HEAD_LINES))
    separator, start, names = _layout(head, is_header, needs_header)
    headerless = names is None
    below = [cells for cells in _split(head[start:], separator) if any(cells)]
    width = Counter(map(len, below)).most_common(1)[0][0] if below else 0
    if names is None:
        names = [str(number + 1) for number in range(width)]
    elif not any(any(cells[len(names) :]) for cells in below):
        names += [""] * (width - len(names))
    header = [
        name if name and name not in names[:at] else f"{name}#{at + 1}" for at, name in enumerate(names)
    ]

    def read() -> Iterator[Table]:
        number, kept, extra, example = start + 1, 0, 0, None
        for text, is_last in _blocks(path, encoding, separator, start):
            rows, overlong = _rows(text, separator, number, len(header), is_last)
            number += len(rows) + len(overlong)
            kept, extra, example = (
                kept + len(rows),
                extra + len(overlong),
                example or min(overlong, default=None),
            )
            if extra and (needs_header or (is_last and extra > kept)):
                raise TrajFlowError(
                    f"Row {example} has {EXTRA_CELLS}. Put quotes around values that hold {separator!r}."
                )
            rows = _unescaped(_without_blanks(rows.set_axis(header, axis=1)))
            yield Table(rows, headerless=headerless, skipped=Counter({EXTRA_CELLS: len(overlong)}))

    return Chunks(read)


def _blocks(path: Path, encoding: str, separator: str, start: int) -> Iterator[tuple[str, bool]]:
    """The text from line `start` on in blocks of whole rows, and whether each is the last."""
    # A quote opens only at the start of a cell, and until it closes a line's end ends no row.
    before = rf"[^{re.escape(separator)}\r\n]"
    whole_rows = re.compile(rf'(?:(?:[^"\r\n]++|(?<={before})"|"(?:[^"]++|"")*+")*+[\r\n])*+')
    with path.open(encoding=encoding, newline=None if separator == " " else "") as file:
        for _ in range(start):
            file.readline()
        text = ""
        while block := file.read(limits.BATCH_BYTES) + _line(file):
            end = whole_rows.match(text).end() if '"' in text else len(text)  # type: ignore[union-attr]
            if len(text) - end > limits.LINE_BYTES:
                raise TrajFlowError(TOO_LONG)
            if end:
                yield text[:end], False
            text = text[end:] + (_unaligned(block) if separator == " " else block)
    yield text or "\n", True  # Arrow refuses an empty text


def _line(file: io.TextIOBase) -> str:
    if len(line := file.readline(limits.LINE_BYTES + 1)) > limits.LINE_BYTES:
        raise TrajFlowError(TOO_LONG)
    return line


def _lines(file: io.TextIOBase) -> Iterator[str]:
    while line := _line(file):
        yield line.lstrip("\ufeff")[: csv.field_size_limit()]


def _split(lines: list[str], separator: str) -> list[list[str]]:
    lines = [_unaligned(line) for line in lines] if separator == " " else lines
    return [[cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])] for line in lines]


def _unaligned(text: str) -> str:
    """Without the spaces that only line columns up."""
    return re.sub(r"(?m)^ | $", "", re.sub("  +", " ", text))


def _is_data(cells: list[str]) -> bool:
    return any(re.fullmatch(r"-?\d+[.,]\d+\w?", cell) for cell in cells)


def _layout(
    head: list[str], is_header: Callable[[list[str]], bool], needs_header: bool
) -> tuple[str, int, list[str] | None]:
    """The separator, how many lines come before the data, and the header if there is one."""
    splits = {separator: _split(head, separator) for separator in SEPARATORS}
    for separator, lines in splits.items():
        for at, cells in enumerate(lines):
            if is_header(cells) and not _is_data(cells):
                return separator, at + 1, cells
    for separator, lines in splits.items():
        widths = Counter(len(cells) for cells in lines if any(cells))
        if widths and (width := widths.most_common(1)[0][0]) > 1:
            fullest = max(sum(map(bool, cells)) for cells in lines if len(cells) == width)
            for at, cells in enumerate(lines):
                if len(cells) == width and sum(map(bool, cells)) >= max(fullest - 1, 2):
                    return (
                        (separator, at, None)
                        if _is_data(cells) and not needs_header
                        else (separator, at + 1, cells)
                    )
    raise NoFixesError("This holds no table." if "".join(head).strip() else "The file is empty.")


def _rows(text: str, separator: str, first: int, width: int, is_last: bool) -> tuple[pd.DataFrame, list[int]]:
    """Rows numbered from `first`, and the numbers of those with too many cells. Short rows are padded."""
    names = [str(number) for number in range(width)]
    uneven: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[first - 1 + row.number] = row.text
        return "skip"

    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(
                column_names=names,
                block_size=limits.LINE_BYTES,
                use_threads=False,  # rows are numbered only on one thread
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid as error:
        if "straddl" in str(error):
            raise TrajFlowError(TOO_LONG) from None
        raise
    rows = table.to_pandas()
    numbers = np.arange(len(rows) + len(uneven)) + first
    rows.index = numbers[~np.isin(numbers, list(uneven))]
    cells = dict(
        zip(uneven, _split([line.replace("\n", " ") for line in uneven.values()], separator), strict=True)
    )
    overlong = [number for number, row in cells.items() if any(row[width:])]
    padded = {number: (row + [""] * width)[:width] for number, row in cells.items() if not any(row[width:])}
    if padded:
        rows = pd.concat(
            [rows, pd.DataFrame.from_dict(padded, "index", columns=names, dtype="str")]
        ).sort_index()
    # An open quote swallows the rest of the file into the last row.
    last = uneven.get(numbers[-1]) or "".join(rows.iloc[-1]) if is_last and len(numbers) else ""
    if len(last.splitlines()) > 2 and (last.count('"') % 2 or last.endswith(("\n", "\r"))):
        raise TrajFlowError(f"A quote in row {numbers[-1]} is never closed.")
    return rows, overlong


def _without_blanks(rows: pd.DataFrame) -> pd.DataFrame:
    blank = rows
    for name in rows.columns:
        if not (is_blank := blank[name].str.strip() == "").any():
            return rows
        blank = blank[is_blank]
    return rows.drop(blank.index)


def _unescaped(rows: pd.DataFrame) -> pd.DataFrame:
    for name in rows.columns:
        if rows[name].str.startswith("'").any():
            rows[name] = rows[name].str.replace(f"^'({FORMULA})", r"\1", regex=True)
    return rows
