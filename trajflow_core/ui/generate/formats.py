"""Generated trips, and their volumes, as files."""

from pathlib import Path

import streamlit as st

from ...errors import Advice
from ...files import write_trips
from ...files.demand.zones import read_zones
from ..controls import LABELS
from ..downloads import badge_of, marked_name, offer_download
from ..memory import ask, remembered
from ..uploads import on_disk
from .populations import ask_zones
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
BY_ZONE = ("OD table", "OMX")


def offer_files(generation: Generation) -> list[Advice]:
    """Returns the warnings about a file that has just been written."""
    format = ask(st.selectbox, "Format", "CSV", "format of trips", options=[*ENDINGS, VOLUMES], width=150)
    trips, named, upload = generation.trips, generation.requests.zones, None
    if format in BY_ZONE and named:  # a scenario's are in the sidebar
        upload = next(iter(remembered().get(LABELS["zones"], [])), None)
    elif format in BY_ZONE:
        with st.popover(LABELS["zones"]):
            upload = ask_zones("With none, the zones are squares of 1 km.")

    def write(path: Path) -> list[Advice]:
        if format == VOLUMES:
            (found := generation.volumes()).write(path)
            return found.advice
        with on_disk(upload) as (file,):
            zones = read_zones(file, named) if file else dict(named) or None  # under the matrix's own names
        return write_trips(trips, path, zones=zones, keep_route=format == "SUMO with routes")

    name = marked_name("trips", trips.notes, ENDINGS.get(format, "volumes.csv"))
    return offer_download("Download", name, write, badge_of(generation.chosen.model.card, trips.notes))
