"""Trips as plans for the traffic simulator MATSim (population_v6.dtd): a person for each, with one leg."""

from collections.abc import Iterator
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyproj

from ...data.hours import hours_after_midnight
from ...data.trips import Trips
from ...errors import Advice, Option
from ...network.profiles import named_profile
from ..batches import peek
from ..metadata import KEY
from .text import joined, write_text, xml_text

# By profile. A mode of no known profile goes by car.
LEG_MODES = {"walking": "walk", "cycling": "bike", "bus": "pt", "rail": "pt", "none": "other"}
ONE_DAY = "MATSim simulates one day, and these trips of {days:,} days were all put on it."


def write_matsim(batches: Iterator[Trips], path: Path, metadata: str) -> list[Advice]:
    """MATSim measures in metres, so positions are in the first trip's UTM zone, which the file names."""
    first, batches = peek(batches)
    crs = f"EPSG:{(32601 if first.lat[0] >= 0 else 32701) + int((first.lon[0] + 180) // 6) % 60}"
    project = pyproj.Transformer.from_crs("EPSG:4326", crs, always_xy=True)
    days: set[pd.Timestamp] = set()

    def people(trips: Trips) -> pa.Array:
        days.update(trips.local_departure().normalize().unique())
        start, end = (
            joined('x="', x, '" y="', y, '"')
            for at in (trips.first, trips.last)
            for x, y in [np.round(project.transform(trips.lon[at], trips.lat[at]), 1)]
        )
        modes = {
            mode: LEG_MODES.get(named_profile(mode) or "", "car") for mode in trips.table["mode"].unique()
        }
        depart = _clock(3600 * hours_after_midnight(trips.local_departure()))
        return joined(
            *('<person id="', xml_text(trips.table["trip_id"]), '"><plan selected="yes">'),
            *('<activity type="origin" ', start, ' end_time="', depart, '"/>'),
            *('<leg mode="', xml_text(trips.table["mode"].map(modes)), '" dep_time="', depart),
            *('" trav_time="', _clock(trips.duration), '"/>'),
            *('<activity type="destination" ', end, "/></plan></person>"),
        )

    head = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<!DOCTYPE population SYSTEM "http://www.matsim.org/files/dtd/population_v6.dtd">',
        "<population><attributes>",
        f'<attribute name="coordinateReferenceSystem" class="java.lang.String">{crs}</attribute>',
        f'<attribute name="{KEY}" class="java.lang.String">{escape(metadata, quote=False)}</attribute>',
        "</attributes>",
    ]
    write_text((batch.ends for batch in batches), path, "\n".join(head), people, "</population>\n")
    return [Advice(ONE_DAY.format(days=len(days)), (Option("dates", None, "for one"),))] * (len(days) > 1)


def _clock(seconds: np.ndarray) -> pa.Array:
    """hh:mm:ss."""
    whole = pd.Series(np.round(seconds).astype(np.int64))
    hours, minutes, rest = (
        pa.array(part.astype("str").str.pad(2, fillchar="0"))
        for part in (whole // 3600, whole // 60 % 60, whole % 60)
    )
    return joined(hours, ":", minutes, ":", rest)
