"""Generated trips, and their volumes, as files."""

from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ...data.trips import Trips
from ...files import write_trips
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


def offer_download(generation: Generation, total: int) -> None:
    trips, format = (
        generation.trips,
        st.selectbox(options=[*ENDINGS, VOLUMES], width=150, **persistent("Format")),
    )
    stem = f"{'simulated' if 'simulated' in trips.notes else 'generated'}_trips"
    stem += "_not_for_sharing" * (generation.chosen.model.min_people == 1)
    name = f"{stem}.{ENDINGS.get(format, 'volumes.csv')}"

    def content() -> bytes | str:
        return (
            generation.volumes(total).round(6).to_csv(index=False)
            if format == VOLUMES
            else file_of(trips, name)
        )

    table = None
    if format == "OD table":  # made ahead of the click, as it may need a message
        hint = f"{ZONE_FORMATS}. With none, the zones are JIS mesh cells of 1 km."
        table = file_of(trips, name, st.popover("Zones").file_uploader("Zones of the OD table", help=hint))
    st.download_button("Download", table or content, name, on_click="ignore", type="primary")


def file_of(trips: Trips, name: str, zones: UploadedFile | None = None) -> bytes:
    with TemporaryDirectory() as folder, on_disk(zones) as (zones_path,):
        write_trips(trips, Path(folder, name), zones=zones_path)
        return Path(folder, name).read_bytes()
