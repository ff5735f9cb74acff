import streamlit as st

from trajflow_core.ui.choices import describe_model
from trajflow_core.ui.generate import crowds, journeys
from trajflow_core.ui.generate.downloads import offer_download
from trajflow_core.ui.generate.sampling import ask_sampling
from trajflow_core.ui.generate.showing import SIGHTS, Order, layers_of, summarise, warn_of_invention
from trajflow_core.ui.map import draw_map
from trajflow_core.ui.page import ask_view, messages, page

with page("Generate", uses=["model"]) as choices:
    chosen = choices.model
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        kind, sight = ask_view("Conditions", "Population", "Scenario"), ask_view(*SIGHTS)
    map_area, below, fields = st.container(), st.container(), st.sidebar.container()
    with st.sidebar:
        sampling = ask_sampling()
    layers, markers = [], None
    with below, messages():
        with fields:
            match kind:
                case "Conditions":
                    asked = journeys.ask_journeys(chosen)
                    markers = asked[-1].markers
                    requests = journeys.requests_for(asked, chosen.model.timezone)
                    total = len(requests)
                case "Population":
                    requests, total = crowds.population(crowds.ask_count()), crowds.ask_total(1_000_000)
                case "Scenario":
                    requests, in_matrix = crowds.scenario(*crowds.ask_scenario(), crowds.ask_count())
                    total = crowds.ask_total(in_matrix)
        order = Order(chosen, requests, sampling)
        layers = layers_of(order, sight, total)
        warn_of_invention(order)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            summarise(order.trips)
            offer_download(order, total)
    with map_area:
        scene = f"{chosen.key} {kind} {st.session_state.get('typed') if markers else len(layers)}"
        draw_map("map", {"": layers}, scene, chosen, markers, spare=310)
    describe_model(chosen)
