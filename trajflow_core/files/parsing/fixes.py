"""One source's table as fixes.

Fixes are a table of `lat`, `lon`, `time`, `zoneless` (see `Times`), `kind` and `part`, and any of
`trip_id`, `user_id`, `mode` and `on_atlas`. Fixes of different parts never join in one trip, and
only part 0 carries on into other files. `staying` and `unmarked` flag fixes that the source itself
puts in no trip.
"""

from collections.abc import Iterator
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from ..settings import Settings
from ..summary import Summary
from .columns import listed
from .labelling import Labeller
from .locating import Locator, vertex_reader
from .roles import roles_of
from .table import Chunks
from .timing import Timer


class Kind(IntEnum):
    LOG = 0  # trips are yet to be found
    MARKED = 1  # the source says where trips start and end
    FINISHED = 2  # written by this product


def fixes_of(tables: Chunks, settings: Settings, summary: Summary) -> Iterator[pd.DataFrame]:
    """Each chunk's fixes. How to read them is settled for the whole source, and checked at its end."""
    first, roles = tables.first, roles_of(tables, settings)
    vertices_of = vertex_reader(tables, roles)
    locator, timer = Locator(first, roles, settings), Timer(tables, roles, vertices_of, settings)
    if timer.whole_trips and "id" in roles:
        roles.setdefault("trip_id", roles.pop("id"))
    labeller = Labeller(tables, roles)
    is_marked = timer.whole_trips or "trip_id" in labeller.ids
    kind = np.int8(Kind.FINISHED if first.metadata and is_marked else Kind(is_marked))

    lines_before = 0
    for table in tables:
        rows, vertices = table.rows, vertices_of(table)
        row: Any = slice(None) if vertices is None else vertices["row"].to_numpy()  # each fix's row
        lat, lon = locator.read(rows, vertices)
        time, zoneless = timer.read(table, row, lat, lon)
        fixes: dict[str, Any] = {"lat": lat, "lon": lon, "time": time, "zoneless": zoneless, "kind": kind}
        fixes |= {name: values[row] for name, values in labeller.read(rows).items()}
        if vertices is not None and "piece" in vertices:
            fixes["part"] = vertices["row" if is_marked else "piece"].to_numpy(np.int64) + lines_before + 1
            lines_before = fixes["part"].max(initial=lines_before)
        else:
            fixes["part"] = labeller.logs(rows)[row]
            if "trip_id" in fixes:
                fixes["unmarked"] = pd.isna(fixes["trip_id"])
        summary.skipped.update(table.skipped)
        if vertices is not None:
            summary.skipped["no position"] += len(rows) - vertices["row"].nunique()
        yield pd.DataFrame(fixes, copy=False)

    locator.check()
    timer.check()
    taken = {name for role, name in roles.items() if role != "id"} | {*summary.unused_columns}
    summary.unused_columns += [str(name) for name in first.rows.columns if str(name) not in taken]
    if first.vertices is None:
        used = [f"{role}={name}" for role, name in roles.items() if role != "id"]
        summary.remark(f"Columns: {', '.join(used)}.")
        if others := [name for name in first.rows.columns if name not in roles.values()]:
            summary.remark(f"Other columns: {listed(others)}.")
