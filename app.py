"""Draw a journey on the map, and see the trips that a model generates for it."""

import streamlit as st

from trajflow_core import ui

with ui.page("TrajFlow"):
    with st.sidebar:
        st.title("TrajFlow")
        chosen = ui.choose_model()
        journey = ui.ask_journey(chosen)

    ui.describe_model(chosen)
    map_area, below = st.container(), st.container()
    trips = None
    with below, ui.messages():
        trips = ui.generate(chosen, journey)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            ui.summarise(trips)
            ui.offer_download(trips)
    with map_area:
        ui.draw_map(chosen, trips, journey.ends, on_move=ui.move_ends)
