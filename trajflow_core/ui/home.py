"""Home: real trips beside generated ones, and where to go next."""

import streamlit as st

from ..errors import TrajFlowError
from .basemap import streets_of
from .choices import Choices, ChosenData, ChosenModel, cached
from .controls import message_of
from .data.overview import layer_of
from .layers import Layer, trips_layer
from .map import draw_map
from .markdown import escaped
from .page import NeedsInput, link
from .pairs import TOLD, answers_to, real_trips

TRIPS_SHOWN = 500
NEXT = {
    "Data": "Bring GPS logs, and a street map.",
    "Models": "Train a protected model.",
    "Privacy": "Audit it before you share it.",
    "Generate": "Draw journeys or a population.",
    "Plan": "See volumes, and close a road.",
}


def show_real_and_generated(choices: Choices) -> None:
    chosen = choices.model
    try:
        real, account = real_trips(choices, [chosen])
    except TrajFlowError as error:
        draw_map("home", {choices.data.kind: [layer_of(choices.data)]}, choices.data.key, reserved_pixels=380)
        raise NeedsInput(message_of(error)) from None
    # The first generation after installing compiles for a while, so the real trips go ahead of it.
    ready = st.session_state.get("answered") == real.key
    panels = {
        real.kind: [_layer(real, chosen, False)],
        "Generated": [_layer(real, chosen, True)] if ready else [],
    }
    draw_map("home", panels, real.key, streets_of(chosen), reserved_pixels=370)
    simulated = ":orange-badge[Simulated] No one made these trips. " * real.trips.are_simulated
    st.caption(simulated + escaped(f"{account} {TOLD}"))
    if not ready:
        answers_to(real, chosen)
        st.session_state["answered"] = real.key
        st.rerun()


@cached()
def _layer(real: ChosenData, chosen: ChosenModel, generated: bool) -> Layer:
    trips = answers_to(real, chosen) if generated else real.trips
    return trips_layer(trips, modes=list(real.summary.modes), most=TRIPS_SHOWN, model=chosen.model)


def show_next_steps(choices: Choices) -> None:
    columns = st.columns(len(NEXT))
    for step, (name, purpose) in enumerate(NEXT.items()):
        with columns[step].container(border=True, gap=None, height="stretch"):
            link(name, choices, f"**{step + 1}. {name} →**")
            st.caption(purpose)
