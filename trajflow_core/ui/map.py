"""The map: deck.gl in a frame of its own, which unlike `st.pydeck_chart` reports clicks and drags."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pydeck
import streamlit as st
import streamlit.components.v1 as components

from ..trips import Trips
from .backdrop import backdrop, packed
from .colours import mode_colours
from .models import Chosen

Point = tuple[float, float]  # latitude, longitude
Ends = list[Point | None]  # origin, destination

CANVAS = Path(__file__).with_name("canvas")
DECK_GL = Path(pydeck.__file__).parent / "nbextension/static"  # internal to pydeck, hence its narrow range


def draw_map(chosen: Chosen, trips: Trips | None, ends: Ends, on_move: Callable[[Ends], None]) -> None:
    """Draw trips over the model's backdrop. The view stays put until the model changes."""
    # Declaring a folder as a component is how Streamlit comes to serve its files.
    components.declare_component("deck", path=DECK_GL)
    canvas = components.declare_component("canvas", path=CANVAS)
    canvas(
        **backdrop(chosen),
        fixes=packed(np.c_[trips.lon, trips.lat] if trips else np.empty(0)),
        offsets=trips.offsets.tolist() if trips else [0],
        modes=trips.table["mode"].tolist() if trips else [],
        colours=mode_colours(chosen.model.modes),
        ends=ends,
        key="map",
        on_change=lambda: on_move(st.session_state["map"]["ends"]),
    )
