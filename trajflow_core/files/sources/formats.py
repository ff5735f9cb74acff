"""Which reader a file needs, by its ending and its first bytes."""

import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from ...errors import TrajFlowError
from ..options import ReadingOptions
from ..parsing.columns import NoFixesError, is_fix_header
from ..parsing.table import Chunks
from . import layers, tracks
from .delimited import read_delimited
from .folders import File
from .headers import IsHeader
from .records import read_json
from .workbooks import WORKBOOKS, read_workbook

ENDINGS = {
    "text": (".csv", ".tsv", ".txt"),
    "parquet": (".parquet", ".geoparquet", ".pq"),
    "layer": (".gpkg", ".shp"),
    "json": (".geojson", ".json", ".mfjson", ".jsonl", ".ndjson", ".geojsonl"),
    "workbook": WORKBOOKS,
    "gpx": (".gpx",),
    "kml": (".kml",),
    "geolife": (".plt",),
}
FORMATS = {ending: name for name, endings in ENDINGS.items() for ending in endings}
PART_ENDING = re.compile(r"(\.c?\d+)?")  # warehouses give their files none, or one like .c000
OTHER_TEXT = (".dat", ".log", ".tab")  # read only when asked for by name
JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')
HEAD_BYTES = 4096

# Formats that hold fixes, but have no reader here: how their first bytes show them, and what to convert to.
# An NMEA sentence that fills a table's cell does not count.
UNSUPPORTED = {
    "NMEA": (rb'\$(?<!["\t;|]\$)G[A-Z](?:RMC|GGA|GLL|GSV|GSA),', "GPX, as GPSBabel does"),
    "FIT": (rb"(?s)\A.{8}\.FIT", "GPX, as GPSBabel does"),
    "TCX": (rb"<(?:\w+:)?TrainingCenterDatabase", "GPX, as GPSBabel does"),
    "ORC": (rb"\AORC[\0-\x1f]", "Parquet"),
    "Avro": (rb"\AObj\x01", "Parquet"),
}
UNSUPPORTED_ENDINGS = {f".{name.lower()}": name for name in UNSUPPORTED}


class UnsupportedError(TrajFlowError):
    """A file of fixes in a format that has no reader."""


def format_of(file: File) -> str | None:
    """A key of `ENDINGS`, or None for a file that is to be passed over."""
    ending = file.path.suffix.lower()
    known = FORMATS.get(ending)
    if known not in (None, "text"):
        return known
    with file.path.open("rb") as stream:
        head = stream.read(HEAD_BYTES)
    shown = (name for name, (pattern, _) in UNSUPPORTED.items() if re.search(pattern, head))
    if name := UNSUPPORTED_ENDINGS.get(ending) or next(shown, None):
        raise UnsupportedError(
            f"This is {name}, which is not supported. Convert it to {UNSUPPORTED[name][1]}."
        )
    if head.startswith(b"PAR1") and (file.asked_for or PART_ENDING.fullmatch(ending)):
        return "parquet"
    if (
        known
        or (file.asked_for and ending in ("", *OTHER_TEXT))
        or (PART_ENDING.fullmatch(ending) and b"\0" not in head)
    ):
        return "json" if JSON_START.match(head) else "text"
    if file.asked_for:
        raise TrajFlowError(f"Cannot read {ending} files. Save it as one of: {', '.join(FORMATS)}.")
    return None


def read_file(path: Path, form: str, options: ReadingOptions) -> Chunks:
    """The table in a file of any format but GeoLife's, whose files are read a person at a time."""
    if path.stat().st_size == 0:
        raise NoFixesError("The file is empty.")
    is_header, encoding, layer = header_test(options), options.encoding, options.layer
    readers: dict[str, Callable[[], Chunks]] = {
        "text": lambda: read_delimited(path, is_header, encoding),
        "parquet": lambda: layers.read_parquet(path, is_header, layer),
        "layer": lambda: Chunks.of(layers.read_layer(path, layer, encoding)),
        "json": lambda: read_json(path, is_header, encoding, layer),
        "workbook": lambda: read_workbook(path, is_header, layer),
        "gpx": lambda: Chunks.of(tracks.read_gpx(path, encoding)),
        "kml": lambda: Chunks.of(tracks.read_kml(path, encoding)),
    }
    return readers[form]()


def header_test(options: ReadingOptions) -> IsHeader:
    """Whether column names are those of fixes. It remembers, as a folder's files share their header."""
    return lru_cache(256)(lambda names: is_fix_header(names, options.columns))
