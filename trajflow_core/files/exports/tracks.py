"""Trips as timed lines: GeoJSON, MF-JSON and GPX."""

from collections.abc import Callable, Iterator
from html import escape
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data.trips import Trips
from ..metadata import KEY, XML_NAMESPACE
from . import antimeridian
from .text import in_rows, iso_times, joined, per_trip, write_text, xml_text


def write_geojson(batches: Iterator[Trips], path: Path, metadata: str) -> None:
    def geometry(batch: Trips) -> pa.Array:
        batch, cuts = antimeridian.cut(batch)
        time = np.round(batch.time, 3)  # kepler.gl does not take a number with more decimals for a time
        points = joined("[", batch.lon, ",", batch.lat, ",0,", time, "]")
        starts = np.union1d(batch.offsets, cuts)
        lines = joined("[", in_rows(starts, points), "]")
        offsets = np.searchsorted(starts, batch.offsets)
        lines = in_rows(offsets, lines)
        several = joined('"MultiLineString","coordinates":[', lines, "]")
        shape = pc.if_else(np.diff(offsets) > 1, several, joined('"LineString","coordinates":', lines))
        return joined('"geometry":{"type":', shape, "}")

    _write_features(batches, path, metadata, geometry)


def write_mfjson(batches: Iterator[Trips], path: Path, metadata: str) -> None:
    def geometry(batch: Trips) -> pa.Array:
        return joined(
            '"temporalGeometry":{"type":"MovingPoint","interpolation":"Linear","datetimes":[',
            per_trip(batch, joined('"', iso_times(batch.time), '"')),
            '],"coordinates":[',
            per_trip(batch, joined("[", batch.lon, ",", batch.lat, "]")),
            "]}",
        )

    _write_features(batches, path, metadata, geometry)


def write_gpx(batches: Iterator[Trips], path: Path, metadata: str) -> None:
    def tracks(batch: Trips) -> pa.Array:
        # GPX allows no exponents, which numbers under a millionth would get.
        lat, lon = (np.where(np.abs(angle) < 1e-6, 0, angle) for angle in (batch.lat, batch.lon))
        points = joined(
            '<trkpt lat="', lat, '" lon="', lon, '"><time>', iso_times(batch.time), "</time></trkpt>"
        )
        text = {name: xml_text(batch.table[name]).fill_null("") for name in batch.table.columns}
        own = [joined(f"<{KEY}:{name}>", text[name], f"</{KEY}:{name}>") for name in text if name != "mode"]
        about = joined("<name>", text["trip_id"], "</name><type>", text["mode"], "</type>")
        segment = joined("<trkseg>\n", per_trip(batch, points, "\n"), "\n</trkseg>")
        return joined("<trk>", about, "<extensions>", *own, "</extensions>", segment, "</trk>")

    about = escape(metadata, quote=False)
    head = (
        '<?xml version="1.0" encoding="UTF-8"?>\n<gpx version="1.1" creator="TrajFlow" '
        f'xmlns="http://www.topografix.com/GPX/1/1" xmlns:{KEY}="{XML_NAMESPACE}">\n'
        f"<metadata><extensions><{KEY}:{KEY}>{about}</{KEY}:{KEY}></extensions></metadata>"
    )
    write_text(batches, path, head, tracks, "</gpx>\n")


def _write_features(
    batches: Iterator[Trips], path: Path, metadata: str, geometry: Callable[[Trips], pa.Array]
) -> None:
    def features(batch: Trips) -> pa.Array:
        properties = batch.table.to_json(orient="records", lines=True, double_precision=15).splitlines()
        return joined('{"type":"Feature","properties":', pa.array(properties), ",", geometry(batch), "}")

    write_text(batches, path, features_head(metadata), features, "]}\n", between=",\n")


def features_head(metadata: str) -> str:
    return f'{{"type":"FeatureCollection","{KEY}":{metadata},"features":['
