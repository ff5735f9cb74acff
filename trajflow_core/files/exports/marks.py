"""What a written file says of itself: metadata where its format has a place for it, and else a column."""

import html
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from ...data.trips import merged_notes
from ...preprocess.modes import INFERRED_MODES
from ..metadata import KEY, UNPROTECTED_TRIPS

# The notes that CSV and OD files carry, by name alone, in a last column; and the text that each stands for.
MARKS = {
    "generated": "Pseudo trips from TrajFlow.",
    "simulated": "These trips, or those that their model was trained on, are simulated.",
    "protected": "Their model is protected by differential privacy for each person.",
    "network": "These trips follow a map, which has its own licence.",
    "closure": "Roads were closed, and these trips take detours. Congestion is not modelled.",
    **INFERRED_MODES,
    "not_for_sharing": UNPROTECTED_TRIPS,
    "research_only": "These trips are for research only.",
    "evaluation_only": "These trips have the ends and departure times of real ones. Do not share them.",
}
# A reader of the file sees only the mark, so those that forbid sharing say so.
SPELLED = {name: name for name in MARKS} | {
    name: f"{name}:not_for_sharing" for name in ("research_only", "evaluation_only")
}
# A map's credit is the note "network". Its mark names OpenStreetMap, whose licence asks for that.
OSM_MARK, OSM_CREDIT = "OpenStreetMap", "© OpenStreetMap contributors (openstreetmap.org/copyright)"
HEAD_BYTES = 2**16


def mark_columns(notes: dict[str, str]) -> dict[str, str]:
    """The column to add to every row, and its value; none if there is nothing to mark."""
    names = [SPELLED[name] for name in MARKS if name in notes]
    names += [OSM_MARK] * (OSM_MARK in notes.get("network", ""))
    return {KEY: " ".join(names)} if names else {}


def notes_of(cells: Iterable[str]) -> dict[str, str]:
    """The notes that these cells of that column name: a warning of any, and a reassurance only of all."""
    return merged_notes([_notes_named(cell.split()) for cell in cells])


def notes_in(rows: pd.DataFrame) -> dict[str, str]:
    """The notes that a table's column of marks names, if it has one. A row with no mark may be real."""
    return notes_of(rows[KEY].astype("str").fillna("").unique()) if KEY in rows else {}


def _notes_named(marks: list[str]) -> dict[str, str]:
    notes = {name: text for name, text in MARKS.items() if SPELLED[name] in marks}
    return notes | {"network": OSM_CREDIT} if OSM_MARK in marks else notes


def metadata_in(path: Path) -> dict[str, Any]:
    """The stored metadata, or just the notes of a table with marks. Empty for any other file.

    This goes by content, since a file may be written under any name, and reads no fixes.
    """
    try:
        with pa.input_stream(str(path)) as file:
            head = file.read(HEAD_BYTES).decode(errors="replace")
        if head.split("\n")[0].rstrip().endswith(f",{KEY}"):
            return _marks_in(path)
        metadata = json.loads(_stored_text(path, head) or "{}")
    except (OSError, ValueError, RuntimeError):  # a damaged file shows nothing
        return {}
    return metadata if isinstance(metadata, dict) and isinstance(metadata.get("notes"), dict) else {}


def _marks_in(path: Path) -> dict[str, Any]:
    batches = pyarrow.csv.open_csv(
        str(path),
        parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(include_columns=[KEY], column_types={KEY: pa.string()}),
    )
    notes = notes_of({cell for batch in batches for cell in batch[KEY].unique().to_pylist()})
    return {"notes": notes} if notes else {}


def _stored_text(path: Path, head: str) -> str | bytes | None:
    if head.startswith("PAR1"):
        return (pyarrow.parquet.read_metadata(pa.OSFile(str(path))).metadata or {}).get(KEY.encode())
    if head.startswith("SQLite format 3"):
        import pyogrio

        if len(pyogrio.list_layers(path)) != 1:  # someone has added their own
            return None
        return (pyogrio.read_info(path)["layer_metadata"] or {}).get(KEY)
    if geojson := re.match(rf'{{"type":"FeatureCollection","{KEY}":(.*),"features":\[\n', head):
        return geojson[1]
    if gpx := re.search(rf"\n<metadata><extensions><{KEY}:{KEY}>([^<]*)<", head):
        return html.unescape(gpx[1])
    if matsim := re.search(rf'\n<attribute name="{KEY}" class="java.lang.String">([^<]*)<', head):
        return html.unescape(matsim[1])
    if head[1:].startswith("HDF\r\n"):
        import h5py

        with h5py.File(path) as file:
            return file.attrs.get(KEY)
    sumo = re.match(r".*\n<!-- Time 0 is \S+ (.*) -->\n", head)
    return sumo[1] if sumo else None
