import streamlit as st

from trajflow_core.ui.choices import describe_model
from trajflow_core.ui.generate import journeys, populations
from trajflow_core.ui.generate.downloads import offer_download
from trajflow_core.ui.generate.options import ask_options
from trajflow_core.ui.generate.results import (
    MAP_VIEWS,
    Generation,
    advice_on,
    layers_of,
    show_advice,
    show_metrics,
)
from trajflow_core.ui.map import draw_map
from trajflow_core.ui.page import ask_view, messages, page

with page("Generate", uses=["model"]) as choices:
    chosen = choices.model
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        kind, map_view = ask_view("Conditions", "Population", "Scenario"), ask_view(*MAP_VIEWS)
    map_area, below, fields = st.container(), st.container(), st.sidebar.container()
    with st.sidebar:
        options = ask_options()
    layers, markers = [], None
    with below, messages():
        with fields:
            match kind:
                case "Conditions":
                    asked = journeys.ask_journeys(chosen)
                    markers = asked[-1].markers
                    card = chosen.model.card
                    requests = journeys.requests_for(asked, None if card.hours_by_origin else card.timezone)
                    total = len(requests)
                case "Population":
                    requests, total = (
                        populations.population(populations.ask_count()),
                        populations.ask_total(1_000_000),
                    )
                case "Scenario":
                    requests, in_matrix = populations.scenario(
                        *populations.ask_scenario(), populations.ask_count()
                    )
                    total = populations.ask_total(in_matrix)
        generation = Generation(chosen, requests, options)
        layers = layers_of(generation, map_view, total)
        show_advice(advice_on(generation))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            show_metrics(generation.trips)
            advice = offer_download(generation, total)
        show_advice(advice)
    with map_area:
        scene = f"{chosen.key} {kind} {st.session_state.get('typed') if markers else len(layers)}"
        draw_map("map", {"": layers}, scene, chosen, markers, reserved_pixels=310)
    describe_model(chosen)
