"""Generated trips, and their volumes, as files."""

from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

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
    "OD table": "od.csv",
}
VOLUMES = "Volumes CSV"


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

    table, advice = None, list[Advice]()
    if format == "OD table":  # made ahead of the click, as it may need a message
        hint = f"{ZONE_FORMATS}. With none, the zones are JIS mesh cells of 1 km."
        zones = st.popover(LABELS["zones"]).file_uploader("Zones of the OD table", help=hint)
        table, advice = file_of(trips, name, zones)
    st.download_button("Download", table or content, name, on_click="ignore", type="primary")
    return advice


def file_of(trips: Trips, name: str, zones: UploadedFile | None = None) -> tuple[bytes, list[Advice]]:
    with TemporaryDirectory() as folder, on_disk(zones) as (zones_path,):
        advice = write_trips(trips, Path(folder, name), zones=zones_path)
        return Path(folder, name).read_bytes(), advice
