"""One source's table as fixes.

Fixes are a table of `lat`, `lon`, `time`, `zoneless` (see `Times`), `kind` and `part`, and any of
`trip_id`, `user_id`, `mode` and `on_atlas`. Fixes of different parts never join in one trip, and
only part 0 carries on into other files. No row is left out here. Instead there may be flags: those of
`reading.FLAGS`, `unselected` (see `selection`), and `assumed_utc` or `assumed_local`, for times that were
put in a zone that they do not state.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ...errors import Option
from ...preprocess.cutting import Kind
from ..options import ReadingOptions
from ..summary import Summary
from . import columns, layout
from .labelling import LabelReader
from .locating import PositionReader, vertex_reader
from .position_checks import check_positions
from .quality import quality_flags
from .roles import roles_of
from .sample import Sample, start_of
from .selection import unselected_rows
from .table import Chunks
from .timing import PORTO_SECONDS, FixTimer

OCCUPIED = "occupied occupancy isoccupied hired 実車 载客状态"


def fixes_of(tables: Chunks, options: ReadingOptions, summary: Summary) -> Iterator[pd.DataFrame]:
    """Each chunk's fixes. How to read them is settled for the whole source, and checked at its end."""
    first, roles = tables.first, roles_of(tables, options)
    vertices_of = vertex_reader(tables, roles)
    start = start_of(tables, vertices_of)
    vertices = vertices_of(start)
    has_lines = vertices is not None and "piece" in vertices
    positions = PositionReader(start, vertices, roles, options)
    sample, zero_is_no_trip = Sample.of(start, vertices, positions), False
    if not first.metadata:  # the product's own files are taken at their word
        layout.settle_people(tables, sample, roles, options)
        if not has_lines:
            zero_is_no_trip = layout.settle_fixes(sample, roles, options, summary)
            check_positions(sample, positions, roles, options)
    timer = FixTimer(tables, roles, vertices_of, sample, options)
    if has_lines and (name := roles.pop("id", None)) and timer.whole_trips:
        roles.setdefault("trip_id", name)
    labels = LabelReader(tables, roles, zero_is_no_trip)
    is_marked = timer.whole_trips or "trip_id" in labels.ids
    kind = np.int8(Kind.FINISHED if first.metadata and is_marked else Kind(is_marked))

    lines_before = 0
    for table in tables:
        rows, vertices = table.rows, vertices_of(table)
        row: Any = slice(None) if vertices is None else vertices["row"].to_numpy()  # each fix's row
        lat, lon = positions.read(rows, vertices)
        of_rows = labels.read(rows) | quality_flags(rows, roles, options)
        if options.where:
            of_rows["unselected"] = unselected_rows(rows, options.where, roles)
        fixes: dict[str, Any] = {name: values[row] for name, values in of_rows.items()}
        fixes |= {"lat": lat, "lon": lon, "kind": kind} | timer.read(
            table, row, lat, lon, fixes.get("user_id")
        )
        if vertices is not None and has_lines:
            fixes["part"] = vertices["row" if is_marked else "piece"].to_numpy(np.int64) + lines_before + 1
            lines_before = fixes["part"].max(initial=lines_before)
        else:
            fixes["part"] = labels.logs(rows)[row]
            if "trip_id" in fixes:
                fixes["unmarked"] = pd.isna(fixes["trip_id"])
        summary.skipped.update(table.skipped)
        if vertices is not None:
            summary.skipped["no position"] += len(rows) - vertices["row"].nunique()
        yield pd.DataFrame(fixes, copy=False)

    positions.check()
    timer.check()
    used = layout.used_roles(roles, has_lines)
    used.pop("id", None)  # it stays on offer as a person or a trip
    unused = [name for name in first.rows.columns if name not in {*used.values(), *options.where}]
    summary.unused_columns += [name for name in unused if name not in summary.unused_columns]
    if first.vertices is None:
        summary.remark(f"Columns: {', '.join(f'{role}={name}' for role, name in used.items())}.")
    if positions.scale != 1:
        summary.remark(f"Positions were read as degrees times {positions.scale:,.0f}.")
    if timer.assumes_interval:
        summary.remark(
            f"The points of each line were taken to be {PORTO_SECONDS} s apart, as in Porto's taxi data.",
            Option("columns", {"end": "NAME"}),
            Option("columns", {"duration": "NAME"}),
        )
    if not options.where and (names := columns.find_all(unused, OCCUPIED)):
        summary.remark(
            "Trips may include vacant runs.", Option("where", {names[0]: "1"}, "for the fares alone")
        )
