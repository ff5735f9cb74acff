"""Generated trips in figures, and as a file."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import streamlit as st

from ..files import write_trips
from ..trips import Trips

ENDINGS = {"CSV": "csv", "Parquet": "parquet", "GeoJSON": "geojson", "GeoPackage": "gpkg", "GPX": "gpx"}


def summarise(trips: Trips) -> None:
    st.metric("Median length", f"{np.median(trips.length) / 1000:,.1f} km")
    st.metric("Median duration", f"{np.median(trips.duration) / 60:,.0f} min")
    st.metric(
        "On the atlas",
        f"{trips.table['on_atlas'].mean():.0%}",
        help="How much of their way is on streets and lines that the model has learned, drawn in grey.",
    )


def offer_download(trips: Trips) -> None:
    ending = ENDINGS[st.selectbox("Format", list(ENDINGS), key="format", width=140)]
    name = f"{'simulated' if trips.notes.get('simulated') else 'generated'}_trips.{ending}"
    st.download_button("Download", lambda: file_of(trips, name), name, on_click="ignore", type="primary")


def file_of(trips: Trips, name: str) -> bytes:
    with TemporaryDirectory() as folder:
        write_trips(trips, Path(folder, name))
        return Path(folder, name).read_bytes()
