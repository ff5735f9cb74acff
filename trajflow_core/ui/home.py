"""Home: real trips beside generated ones, and where to go next."""

import streamlit as st

from ..errors import TrajFlowError
from .choices import Choices
from .controls import message_of
from .data.overview import layer_of
from .layers import trips_layer
from .map import draw_map
from .page import NeedsInput, link
from .pairs import answers_to, describe_pairs, real_trips

TRIPS_SHOWN = 500
NEXT = {
    "Generate": "Draw a journey, or generate a whole population.",
    "Plan": "See volumes on roads, and close one.",
    "Data": "Bring your own GPS logs, and choose a region.",
    "Models": "Train a model on them, in minutes.",
    "Compare": "Judge it against real trips, and share the report.",
}


def show_real_and_generated(choices: Choices) -> None:
    chosen = choices.model
    try:
        real, train = real_trips(choices, [chosen])
    except TrajFlowError as error:
        draw_map("home", {"Real": [layer_of(choices.data)]}, choices.data.key, reserved_pixels=380)
        raise NeedsInput(message_of(error)) from None
    # The first generation after installing compiles for a while, so the real trips go ahead of it.
    ready = st.session_state.get("answered") == real.key
    sets = {"Real": real.trips, "Generated": answers_to(real, chosen) if ready else None}
    modes = real.trips.table["mode"].unique().tolist()
    panels = {
        title: [trips_layer(trips, modes=modes, most=TRIPS_SHOWN)] if trips else []
        for title, trips in sets.items()
    }
    draw_map("home", panels, real.key, chosen, reserved_pixels=370)
    describe_pairs(real, train, [chosen])
    if not ready:
        answers_to(real, chosen)
        st.session_state["answered"] = real.key
        st.rerun()


def show_next_steps(choices: Choices) -> None:
    for column, (name, purpose) in zip(st.columns(len(NEXT)), NEXT.items(), strict=True):
        with column.container(border=True, gap=None, height="stretch"):
            link(name, choices, f"**{name} →**")
            st.caption(purpose)
