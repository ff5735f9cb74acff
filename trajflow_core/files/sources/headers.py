"""Where a text table starts, what separates its cells, and whether it has a header."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from ..parsing.columns import NoFixesError

SEPARATORS = "\t;,|\x01 "  # in order of preference; \x01 is Hive's
HEAD_LINES = 100
# A coordinate, a date, a clock time, an epoch time or JSON. No header holds one, however it is split.
DATA_IN_LINE = re.compile(r"""\d\.\d{4}|\d[-/.]\d\d?[-/.]\d\d|\d:\d\d:\d\d|\d{9}|\{\s*"|":\s*[\[{"]""")
DECIMAL = re.compile(r"-?\d+[.,]\d+\w?")
NUMBER = re.compile(r"-?\d+([.,]\d+\w?)?")

IsHeader = Callable[[tuple[str, ...]], bool]


class Layout(NamedTuple):
    separator: str
    start: int  # lines before the data
    names: tuple[str, ...]  # all different
    headerless: bool  # the names are then 1, 2, ...
    recognised: bool  # whether the header has names that the caller knows


def layout_of(head: list[str], is_header: IsHeader, needs_header: bool = False) -> Layout:
    """From a file's first lines."""
    head = [line.lstrip("\ufeff")[: csv.field_size_limit()] for line in head]
    known = _known_header(head, is_header)
    separator, start, names = known or _by_widths(head, needs_header)
    below = [cells for cells in split_lines(head[start:], separator) if any(cells)]
    width = _usual_width(below)
    if names is None:
        return Layout(separator, start, tuple(str(at + 1) for at in range(width)), True, False)
    if not any(any(cells[len(names) :]) for cells in below):  # only the data ends in separators
        names += [""] * (width - len(names))
    seen: dict[str, int] = {"": -1}
    unique = (
        name if seen.setdefault(name, at) == at else f"{name}#{at + 1}" for at, name in enumerate(names)
    )
    return Layout(separator, start, tuple(unique), False, known is not None)


def split_lines(lines: list[str], separator: str) -> list[list[str]]:
    lines = [single_spaced(line) for line in lines] if separator == " " else lines
    rows = (
        next(csv.reader([line], delimiter=separator)) if '"' in line else line.split(separator)
        for line in lines
    )
    return [list(map(str.strip, cells)) for cells in rows]


def single_spaced(text: str) -> str:
    """Without the spaces that only line columns up."""
    return re.sub(r"(?m)^ | $", "", re.sub("  +", " ", text))


def _known_header(head: list[str], is_header: IsHeader) -> tuple[str, int, list[str]] | None:
    wordy = {at: line for at, line in enumerate(head) if not DATA_IN_LINE.search(line)}
    for separator in SEPARATORS:
        for at, cells in zip(wordy, split_lines([*wordy.values()], separator), strict=True):
            if is_header(tuple(cells)) and not any(map(DECIMAL.fullmatch, cells)):
                return separator, at + 1, cells
    return None


def _by_widths(head: list[str], needs_header: bool) -> tuple[str, int, list[str] | None]:
    """The table starts at the first well-filled line of the usual width, or at table rows just above it."""
    for separator in SEPARATORS:
        if not any(separator in line for line in head):
            continue
        lines = split_lines(head, separator)
        if (width := _usual_width(lines)) < 2:
            continue
        filled = [sum(map(bool, cells)) for cells in lines]
        usual = [at for at, cells in enumerate(lines) if len(cells) == width]
        enough = max(max(filled[at] for at in usual) - 1, 2)
        start = next((at for at in usual if filled[at] >= enough), None)
        if start is None:
            continue
        if needs_header or not _is_data(head[start], lines[start]):
            return separator, start + 1, lines[start]
        for at in reversed(range(start)):
            if _is_data(head[at], lines[at]) and len(lines[at]) > width / 2:
                start = at
            elif filled[at] > width / 2:
                return separator, at + 1, lines[at]
        return separator, start, None
    raise NoFixesError("This holds no table." if "".join(head).strip() else "The file is empty.")


def _usual_width(lines: list[list[str]]) -> int:
    return next(iter(Counter(len(cells) for cells in lines if any(cells)).most_common(1)), (0,))[0]


def _is_data(line: str, cells: list[str]) -> bool:
    return bool(DATA_IN_LINE.search(line)) or any(map(NUMBER.fullmatch, cells))
