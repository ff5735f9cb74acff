import streamlit as st

from trajflow_core.ui.basemap import streets_of
from trajflow_core.ui.choices import describe_model
from trajflow_core.ui.generate import journeys, populations
from trajflow_core.ui.generate.formats import offer_files
from trajflow_core.ui.generate.options import ask_options
from trajflow_core.ui.generate.results import MAP_VIEWS, Generation, advice_on, layers_of, show_metrics
from trajflow_core.ui.layers import Layer
from trajflow_core.ui.map import draw_map
from trajflow_core.ui.memory import remembered
from trajflow_core.ui.page import ask_view, messages, page, show_advice

with page("Generate", uses=["model"]) as choices:
    chosen = choices.model
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        kind, map_view = ask_view("Conditions", "Population", "Scenario"), ask_view(*MAP_VIEWS)
    map_area, below, fields = st.container(), st.container(), st.sidebar.container()
    with st.sidebar:
        options = ask_options()
    layers, markers = list[Layer](), None
    with below, messages():
        match kind:
            case "Conditions":
                with fields:
                    st.caption("These are single journeys. For a set of trips to share, choose Population.")
                    asked = journeys.ask_journeys(chosen)
                markers, card = asked[-1].markers, chosen.model.card
                journeys.offer_other_models(asked, chosen)
                requests = journeys.requests_for(asked, None if card.hours_by_origin else card.timezone)
                total: int | None = len(requests)
            case "Population":
                with fields:
                    st.caption("The set to share in place of the data, if the badge on Download allows.")
                    requests = populations.population(populations.ask_count())
                    total = populations.ask_total("a population", "those of a day")
            case "Scenario":
                with fields:
                    files, total = (
                        populations.ask_scenario(),
                        populations.ask_total("a matrix", "the matrix's"),
                    )
                requests, in_matrix = populations.scenario(*files)
                total = total or in_matrix
        generation = Generation(chosen, requests, options, total)
        layers, advice = layers_of(generation, map_view)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            show_metrics(generation.trips)
            of_file = offer_files(generation)
        show_advice(advice_on(generation, [*of_file, *advice]))
    with map_area:
        scene = f"{chosen.key} {kind} {remembered().get('places typed') if markers else len(layers)}"
        draw_map("map", {"": layers}, scene, streets_of(chosen), markers, reserved_pixels=310)
    describe_model(chosen)
