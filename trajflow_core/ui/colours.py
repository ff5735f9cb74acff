"""One colour for each mode, from Okabe and Ito's palette for colour-blind readers."""

from collections.abc import Sequence
from itertools import cycle

import streamlit as st

USUAL = {"WALK": "#009E73", "BIKE": "#CC79A7", "BUS": "#E69F00", "CAR": "#0072B2", "TRAIN": "#D55E00"}
SPARE = ["#56B4E9", "#C9B800"]
NEUTRAL = "#7A828E"
FLOW = "#EE3377"
VOLUMES = ["#E0A93E55", "#F28E3BAA", "#E0523F", "#C42C8A", "#8A3FF0"]  # the least fade into either theme
MORE, FEWER = "#D55E00", "#0072B2"


def closed_colour() -> str:
    return "#FFFFFF" if st.context.theme.type == "dark" else "#000000"


def mode_colours(modes: Sequence[str]) -> dict[str, str]:
    """The usual modes always get their own; others share what is left."""
    free = cycle(SPARE + [colour for mode, colour in USUAL.items() if mode not in modes])
    return {mode: USUAL.get(mode) or next(free) for mode in sorted(set(modes))}
