"""JSON and JSON Lines: records of fixes at any depth, or else GeoJSON or one of Google's files."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from ...data import limits
from ...errors import TrajFlowError
from ...runtime.spill import Spill
from ..parsing.columns import NoFixesError
from ..parsing.table import Chunks, Table
from . import google, tracks
from .delimited import lines_of
from .encoding import encoding_of
from .headers import IsHeader
from .layers import rows_of
from .nested import flattened, records_table

UNREADABLE = "not valid JSON"


def read_json(
    path: Path, is_header: IsHeader, encoding: str | None = None, layer: str | None = None
) -> Chunks:
    encoding = encoding_of(path, encoding)
    with path.open(encoding=encoding) as file:
        if _has_record_per_line(file):
            file.seek(0)
            return _read_lines(file, is_header, layer)
    document = tracks.load_json(path, encoding)
    if tracks.is_geojson(document):
        return Chunks.of(tracks.read_features(document))
    if (table := google.read_google(document)) is not None:
        return Chunks.of(table)
    rows = flattened(records_table(_records_of(document, is_header)), is_header, layer)
    if not rows.num_columns:
        raise NoFixesError("This JSON holds no features, and no records with a position.")
    return Chunks.of(Table(rows_of(rows)))


def _has_record_per_line(file: IO[str]) -> bool:
    """Whether two neighbouring lines near the top are whole records, as they never are in one document."""
    lines = filter(None, map(_trimmed, iter(lambda: file.readline(limits.LINE_BYTES), "")))
    whole = [_is_record(line) for line in islice(lines, 4)]
    return whole[:2] == [True, False] or (True, True) in pairwise(whole)  # the second may be cut short


def _is_record(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict | list)
    except json.JSONDecodeError:
        return False


def _trimmed(line: str) -> str:
    return line.strip("\ufeff\x1e\0 \t\r\n")  # \x1e starts each record of a JSON sequence


def _read_lines(file: IO[str], is_header: IsHeader, layer: str | None) -> Chunks:
    """Parsed once and kept on disk, since the last record may add a column that the first chunk needs."""
    skipped: Counter[str] = Counter()
    batches = _batches(file, skipped)
    first = next(batches)
    if tracks.is_geojson(first):
        table = tracks.read_features(list(chain(first, *batches)))
        table.skipped.update(skipped)
        return Chunks.of(table)
    spill = Spill()
    fields: dict[str, Any] = {}
    for number, records in enumerate(chain([first], batches)):
        rows = flattened(records_table(records), is_header, layer, number)
        fields |= {field.name: field for field in rows.schema}
        spill.append(number, rows)

    def read() -> Iterator[Table]:
        for number, rows in enumerate(spill):
            for name in fields.keys() - set(rows.column_names):
                rows = rows.append_column(fields[name], pa.nulls(len(rows), fields[name].type))
            yield Table(rows_of(rows.select(list(fields))), skipped=Counter() if number else skipped)

    return Chunks(read)


def _batches(file: IO[str], skipped: Counter[str]) -> Iterator[list[Any]]:
    """A logger that loses power cuts a line short, so damaged lines are counted rather than refused."""
    records: list[Any] = []
    size, good, example = 0, 0, None
    for number, line in enumerate(map(_trimmed, lines_of(file)), 1):
        if size > limits.BATCH_BYTES / 4:  # records take several times the room of their text
            yield records
            records, size = [], 0
        try:
            value = json.loads(line or "[]")
        except json.JSONDecodeError:
            skipped[UNREADABLE] += 1
            example = example or number
        else:
            records += value if isinstance(value, list) else [value]
            size, good = size + len(line), good + bool(line)
    if skipped[UNREADABLE] > good:
        raise TrajFlowError(f"This is not valid JSON at line {example}: each line must hold a whole record.")
    yield records


def _records_of(document: Any, is_header: IsHeader) -> list[Any]:
    """A list of records, from that or from any other layout that pandas' `to_json` writes."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else []
    values = list(document.values())
    if {"columns", "data"} <= document.keys() and all(isinstance(row, list) for row in document["data"]):
        return [dict(zip(document["columns"], row, strict=True)) for row in document["data"]]
    if is_header(tuple(document)) and all(isinstance(value, list) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(value, dict) for value in values):
        if is_header(tuple(document)):
            return [{name: column.get(key) for name, column in document.items()} for key in values[0]]
        if is_header(tuple(values[0])):
            return values
    return [document]
