"""Volumes on a map whose streets close at a click."""

from functools import partial

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ...planning import Volumes, volumes
from ...planning.calibration import CountFit
from ..basemap import streets_of
from ..choices import Choices, ChosenData, ChosenModel, cached
from ..controls import LABELS
from ..generate.options import GenerateOptions, ask_seed
from ..generate.populations import ask_count, ask_total, population
from ..generate.results import Generation
from ..map import draw_map
from ..markdown import duration_text, escaped
from ..memory import ask
from ..page import messages
from ..roads import changes_layer, volumes_layer
from ..uploads import ask_upload, on_disk
from .scenario import Scenario, ask_scenario, offer_table, show_advice_on, toggle_edge

ENDINGS = {"GeoPackage": "gpkg", "GeoParquet": "geoparquet", "GeoJSON": "geojson", "CSV": "csv"}


def show_volumes(choices: Choices) -> None:
    chosen, map_area, below = choices.model, st.container(), st.container()
    with st.sidebar:
        hint = "In place of the model's trips. They are matched to the model's network, if it has one."
        counts_data = ask(st.toggle, "Count the chosen data", False, help=hint)
    data = choices.data if counts_data else None
    with st.sidebar:
        modes = sorted(data.trips.table["mode"].unique()) if data else chosen.model.modes
        scenario = ask_scenario(chosen, modes)
        switch = st.container()
        with st.expander("Scale and counts"):
            count, seed = ask_count(), ask_seed()
            total = ask_total("a population", "as counted" if data else "those of a day")
            counts = ask_upload(LABELS["counts"], help="A count in each row, with lat and lon or a link.")
    layers = []
    with below, messages():
        found = _volumes(chosen, data, (count, seed), scenario, total, counts)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _show_metrics(found)
            shows_change = found.closure is not None and ask(switch.toggle, "Show the difference", True)
            network = found.network if shows_change else None
            layers = [changes_layer(network, found.table) if network else volumes_layer(found)]
            format = ask(
                st.selectbox, "Format", "GeoPackage", "format of volumes", options=[*ENDINGS], width=140
            )
            offer_table(found, chosen, "volumes", ENDINGS[format])
        if not (data or total or counts) and chosen.model.card.knows_days:
            st.caption("Totals and volumes are per day, for as many people as the model learned from.")
        show_advice_on(found, chosen)
        if found.fit is not None:
            _show_fit(found.fit)
    with map_area:
        on_click = partial(toggle_edge, chosen) if chosen.model.network else None
        scene = f"{chosen.key} {data and data.key} {len(layers)}"
        draw_map("roads", {"": layers}, scene, streets_of(chosen), reserved_pixels=310, on_click=on_click)


@cached("Counting…", entries=4)
def _volumes(
    chosen: ChosenModel,
    data: ChosenData | None,
    count_and_seed: tuple[int, int],
    scenario: Scenario,
    total: int | None,
    counts: UploadedFile | None,
) -> Volumes:
    (count, seed), model = count_and_seed, chosen.model
    with scenario.options() as options, on_disk(counts) as (counts_path,):
        options["counts"] = counts_path
        if data:
            network = model if model.network else None
            return volumes(data.trips, network=network, total=total, dates=scenario.dates, **options)
        generation = Generation(chosen, population(count), GenerateOptions(scenario.dates, seed), total)
        return generation.volumes(**options)


def _show_metrics(found: Volumes) -> None:
    if found.closure is None:
        st.metric("Trips in all", f"{found.total:,.0f}", help="Of all modes and hours.")
        st.metric(
            "Vehicle-km", f"{found.table['vehicle_km'].sum():,.0f}", help="In the chosen modes and hours."
        )
        return
    affected, minutes, km, no_route = found.closure
    with st.container(horizontal=True, gap="medium"):
        st.metric("Trips affected", f"{affected:,.0f}", width="content")
        st.metric("Extra time", duration_text(minutes), width="content", help="Of all the detours together.")
        hint = "Below zero if the detours are shorter than the usual routes, as side streets can be."
        st.metric("Extra km", f"{km:z,.0f}", width="content", help=hint)
        st.metric("With no route", f"{no_route:,.0f}", width="content")


def _show_fit(fit: CountFit) -> None:
    st.markdown(escaped(str(fit)))
    st.dataframe(fit.table.assign(geh=fit.geh()).round(1), hide_index=True)
