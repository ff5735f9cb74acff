"""Making a region of the user's own, from a box on the map or from polygons."""

import shapely
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ...files.demand.zones import read_zones
from ..choices import ChosenData, cached, choose
from ..layers import outline_layer
from ..map import Ends, Markers, draw_map
from ..memory import ask, forget, remembered
from ..page import NeedsInput, messages, open_view
from ..uploads import ZONE_FORMATS, ask_upload, on_disk
from ..workspace import regions, suggested_name
from .overview import layer_of

PREFIX = "new region "  # of the keys of what is entered
CORNERS = ("first corner", "opposite corner")


def add_region(whole: ChosenData) -> None:
    left, right = st.columns([5, 2])
    corners: Ends = remembered().get(f"{PREFIX}corners", [None, None])
    outline = []
    with right, messages():
        upload = ask_upload("Click two corners, or upload polygons", f"{PREFIX}file", help=ZONE_FORMATS)
        name = ask(
            st.text_input, "Name", suggested_name("My region", regions.names()), f"{PREFIX}name"
        ).strip()
        polygon = _polygon_in(upload) if upload else _box(corners)
        outline = [outline_layer([polygon], "New region")]
        st.metric("Trips wholly inside", f"{len(regions.around(polygon).select(whole.trips)):,}")
        if st.button("Use this region", type="primary"):
            regions.add(name, polygon)
            forget(PREFIX)
            choose(region=name)
            open_view("Overview")
            st.rerun()
    with left:
        markers = Markers(CORNERS, corners, lambda ends: remembered().update({f"{PREFIX}corners": ends}))
        draw_map(
            "region map", {"": [layer_of(whole), *outline]}, whole.key, markers=markers, reserved_pixels=200
        )


def _box(corners: Ends) -> shapely.Geometry:
    if not all(corners):
        raise NeedsInput(
            "A region selects the trips that stay inside it. The paper's three are in the sidebar."
        )
    return shapely.MultiPoint([corner[::-1] for corner in corners if corner]).envelope


@cached("Reading the polygons…")
def _polygon_in(upload: UploadedFile) -> shapely.Geometry:
    with on_disk(upload) as (path,):
        return shapely.union_all(list(read_zones(path).values()))
