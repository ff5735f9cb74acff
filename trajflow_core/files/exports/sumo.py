"""Trips as demand for the traffic simulator SUMO, which routes them on its own network."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...data.trips import Trips
from ...errors import Advice
from ...network.profiles import named_profile
from ...runtime.ragged import offsets_of, row_of
from ..parsing.values import text_of, unique
from .text import in_rows, joined, write_text

# By profile. Other modes are cars.
VEHICLE_CLASSES = {"cycling": "bicycle", "bus": "bus"}
# The `modes` of a personTrip. A passenger does not drive the train, and walks if no line is loaded.
PERSON_MODES = {"walking": "", "rail": ' modes="public"', "none": ' modes="public"'}
VIA_METRES = 400
MATCH_JUNCTIONS = (
    "Run SUMO's duarouter with --mapmatch.junctions. Otherwise it may put a point of a route on the opposite "
    "lane, and send the vehicle round to it."
)


def write_sumo(batches: Iterator[Trips], path: Path, metadata: str, keep_route: bool) -> list[Advice]:
    """In order of departure, as SUMO needs, and in seconds from the first day's local midnight."""
    trips = Trips.concat([_waypoints(batch) if keep_route else batch.ends for batch in batches])
    trips = trips.take(np.argsort(trips.time[trips.first], kind="stable"))
    trips.table["trip_id"] = unique(_as_ids(trips.table["trip_id"]))
    trips.table["mode"] = _as_ids(trips.table["mode"])
    first = trips.departure[0]
    wall = first.tz_localize(None)
    midnight = first - (wall - wall.normalize())

    profiles = {mode: named_profile(mode) or "road" for mode in trips.table["mode"].unique()}

    def elements(batch: Trips) -> pa.Array:
        points, mode = joined(batch.lon, ",", batch.lat), batch.table["mode"]
        start = joined(
            *(' id="', text_of(batch.table["trip_id"]), '" type="', text_of(mode)),
            *('" depart="', np.round(batch.time[batch.first] - midnight.timestamp(), 3), '"'),
        )
        ends = joined(' fromLonLat="', points.take(batch.first), '" toLonLat="', points.take(batch.last), '"')
        between = np.delete(np.arange(len(points)), np.r_[batch.first, batch.last])
        via = in_rows(batch.offsets - 2 * np.arange(len(batch) + 1), points.take(between), " ")
        via = pc.if_else(np.diff(batch.offsets) > 2, joined(' viaLonLat="', via, '"'), via)
        modes = text_of(mode.map(profiles).map(PERSON_MODES))  # missing for a vehicle, and so is its person
        person = joined("  <person", start, "><personTrip", ends, modes, "/></person>")
        return pc.coalesce(person, joined("  <trip", start, ends, via, "/>"))

    about = metadata.replace("--", "-\\u002d")  # two hyphens would end the comment
    head = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        f"<!-- Time 0 is {midnight.isoformat()}. {about} -->",
        "<routes>",
        *(
            f'  <vType id="{mode}" vClass="{_class_of(mode, profile)}"/>'
            for mode, profile in profiles.items()
        ),
    ]
    write_text([trips], path, "\n".join(head), elements, "</routes>\n")
    return [Advice(MATCH_JUNCTIONS)] * keep_route


def _waypoints(trips: Trips) -> Trips:
    """Each trip's ends, and a fix about every VIA_METRES, but none near an end."""
    trip, along = row_of(trips.offsets), np.cumsum(trips.steps)
    along -= along[trips.first][trip]
    kept = (np.diff(along // VIA_METRES, prepend=0) > 0) & (along < trips.length[trip] - VIA_METRES / 2)
    kept[trips.first] = kept[trips.last] = True
    fixes = {name: getattr(trips, name)[kept] for name in ("time", "lat", "lon")}
    return replace(trips, offsets=offsets_of(np.bincount(trip[kept])), links=None, **fixes)


def _class_of(mode: str, profile: str) -> str:
    if profile in PERSON_MODES:
        return "pedestrian"
    return "taxi" if mode == "TAXI" else VEHICLE_CLASSES.get(profile, "passenger")


def _as_ids(names: pd.Series) -> pd.Series:
    """Without the characters that SUMO forbids in an id."""
    return names.str.replace(r"""[\x00-\x20|\\;,'"&<>*!?]""", "_", regex=True)
