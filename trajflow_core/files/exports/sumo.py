"""Trips as demand for the traffic simulator SUMO, which routes them on its own network."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from ...data.trips import Trips
from ..parsing.values import text_of, unique
from .text import joined, write_text

VEHICLE_CLASSES = {
    "WALK": "pedestrian",
    "BIKE": "bicycle",
    "BUS": "bus",
    "TAXI": "taxi",
    "TRAIN": "rail",
    "SUBWAY": "subway",
}


def write_sumo(batches: Iterator[Trips], path: Path, metadata: str) -> None:
    """In order of departure, as SUMO needs, and in seconds from the first day's local midnight."""
    trips = Trips.concat([batch.ends for batch in batches])
    trips = trips.take(np.argsort(trips.time[trips.first], kind="stable"))
    trips.table["trip_id"] = unique(_as_ids(trips.table["trip_id"]))
    trips.table["mode"] = _as_ids(trips.table["mode"])
    first = trips.departure[0]
    wall = first.tz_localize(None)
    midnight = first - (wall - wall.normalize())

    def elements(batch: Trips) -> pa.Array:
        attributes = {
            "id": text_of(batch.table["trip_id"]),
            "type": text_of(batch.table["mode"]),
            "depart": np.round(batch.time[batch.first] - midnight.timestamp(), 3),
            "fromLonLat": joined(batch.lon[batch.first], ",", batch.lat[batch.first]),
            "toLonLat": joined(batch.lon[batch.last], ",", batch.lat[batch.last]),
        }
        return joined(
            "  <trip", *(joined(f' {name}="', value, '"') for name, value in attributes.items()), "/>"
        )

    about = metadata.replace("--", "-\\u002d")  # two hyphens would end the comment
    head = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        f"<!-- Time 0 is {midnight.isoformat()}. {about} -->",
        "<routes>",
        *(
            f'  <vType id="{mode}" vClass="{VEHICLE_CLASSES.get(mode, "passenger")}"/>'
            for mode in trips.table["mode"].unique()
        ),
    ]
    write_text([trips], path, "\n".join(head), elements, "</routes>\n")


def _as_ids(names: pd.Series) -> pd.Series:
    """Without the characters that SUMO forbids in an id."""
    return names.str.replace(r"""[\x00-\x20|\\;,'"&<>*!?]""", "_", regex=True)
