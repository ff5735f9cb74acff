"""Generated trips, and their volumes, as files."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import streamlit as st

from ...data.trips import Trips
from ...errors import Advice
from ...files import write_trips
from ...files.exports.marks import mark_columns
from ..controls import LABELS
from ..page import persistent
from ..uploads import ZONE_FORMATS, on_disk
from .results import Generation

ENDINGS = {
    "CSV": "csv",
    "Parquet": "parquet",
    "GeoParquet": "geoparquet",
    "GeoPackage": "gpkg",
    "GeoJSON": "geojson",
    "MF-JSON": "mf.json",
    "GPX": "gpx",
    "SUMO": "xml",
    "SUMO with routes": "rou.xml",
    "MATSim": "plans.xml",
    "OD table": "od.csv",
    "OMX": "omx",
}
VOLUMES = "Volumes CSV"
MAY_WARN = ("SUMO with routes", "MATSim", "OD table", "OMX")  # so they are made ahead of the click


def offer_download(generation: Generation, total: int) -> list[Advice]:
    """Returns the warnings about the file."""
    trips, format = (
        generation.trips,
        st.selectbox(options=[*ENDINGS, VOLUMES], width=150, **persistent("Format")),
    )
    stem = f"{'simulated' if 'simulated' in trips.notes else 'generated'}_trips"
    stem += "_not_for_sharing" * ("not_for_sharing" in trips.notes)
    name = f"{stem}.{ENDINGS.get(format, 'volumes.csv')}"

    def content() -> bytes | str:
        if format == VOLUMES:
            return generation.volumes(total).round(6).assign(**mark_columns(trips.notes)).to_csv(index=False)
        return file_of(trips, name)[0]

    table, advice, zones = None, list[Advice](), None
    if format in ("OD table", "OMX"):
        hint = f"{ZONE_FORMATS}. With none, the zones are the scenario's, or else squares of 1 km."
        zones = st.popover(LABELS["zones"]).file_uploader("Zones of the OD table", help=hint)
    if format in MAY_WARN:
        with on_disk(zones) as (path,):
            options = {"zones": path or dict(generation.requests.zones) or None}
            table, advice = file_of(trips, name, keep_route=format == "SUMO with routes", **options)
    st.download_button("Download", table or content, name, on_click="ignore", type="primary")
    return advice


def file_of(trips: Trips, name: str, **options: Any) -> tuple[bytes, list[Advice]]:
    with TemporaryDirectory() as folder:
        advice = write_trips(trips, Path(folder, name), **options)
        return Path(folder, name).read_bytes(), advice
