"""Volumes on a map whose streets close at a click."""

from datetime import date
from functools import partial

import numpy as np
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ...data.trips import Trips
from ...planning import Volumes, volumes
from ...planning.calibration import CountFit
from ...planning.results import ClosureEffect
from ...planning.traffic import CELL_INTERVAL, UNKNOWN_DAYS
from ..choices import Choices, ChosenData, ChosenModel, cached
from ..colours import VOLUMES
from ..controls import LABELS
from ..generate.populations import MAX_TRIPS
from ..layers import Layer, cells_layer
from ..map import draw_map
from ..markdown import escaped
from ..page import messages, persistent
from ..uploads import on_disk
from .roads import changes_layer, volumes_layer
from .scenario import Scenario, ask_scenario, offer_download, show_advice_on, toggle_edge

ENDINGS = {"GeoPackage": ".gpkg", "GeoParquet": ".geoparquet", "GeoJSON": ".geojson", "CSV": ".csv"}


def show_volumes(choices: Choices) -> None:
    chosen, map_area, below = choices.model, st.container(), st.container()
    with st.sidebar:
        hint = "In place of the model's trips. They are matched to the model's network, if it has one."
        data = choices.data if st.toggle(help=hint, **persistent("Count the chosen data")) else None
        modes = sorted(data.trips.table["mode"].unique()) if data else chosen.model.modes
        scenario = ask_scenario(chosen, modes)
        with st.expander("Scale and counts"):
            hint = "More give steadier volumes."
            count = st.number_input(
                min_value=1, max_value=MAX_TRIPS, value=3000, step=1000, help=hint, **persistent(LABELS["n"])
            )
            hint = "Trips of all modes and hours. By default, those of a day in the model's data."
            total = st.number_input(min_value=1, value=None, help=hint, **persistent(LABELS["total"]))
            counts = st.file_uploader(
                LABELS["counts"], help="A count in each row, with lat and lon or a link."
            )
    layers = []
    with below, messages():
        found = _volumes(chosen, data, count, scenario, total, counts)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _show_metrics(found)
            shows_change = found.closure is not None and st.toggle("Show the difference", True)
            offer_download(found, "volumes", ENDINGS[st.selectbox("Format", [*ENDINGS], width=150)])
        layers = [_layer_of(found, shows_change)]
        show_advice_on(found, chosen)
        if found.fit is not None:
            _show_fit(found.fit)
    with map_area:
        on_click = partial(toggle_edge, chosen) if chosen.model.network else None
        scene, credit = f"{chosen.key} {data and data.key} {len(layers)}", chosen.model.card.network
        draw_map("roads", {"": layers}, scene, reserved_pixels=310, credit=credit, on_click=on_click)


@cached("Generating…", entries=2)
def _population(chosen: ChosenModel, count: int, dates: tuple[date] | None) -> Trips:
    """Kept, so that a closure only has to reroute some of them."""
    return chosen.model.generate(count, dates=dates, interval=None if chosen.model.network else CELL_INTERVAL)


@cached("Counting…", entries=4)
def _volumes(
    chosen: ChosenModel,
    data: ChosenData | None,
    count: int,
    scenario: Scenario,
    total: float | None,
    counts: UploadedFile | None,
) -> Volumes:
    model, is_scaled = chosen.model, bool(data or total or counts)
    trips = data.trips if data else _population(chosen, count, scenario.dates)
    per_day = model.trips_per_day(scenario.dates) if not is_scaled else None
    with scenario.options() as options, on_disk(counts) as (counts_path,):
        found = volumes(
            trips,
            network=model if model.network else None,
            total=total if is_scaled else per_day or model.card.trips,
            counts=counts_path,
            dates=scenario.dates if data else None,
            **options,
        )
    found.advice.extend([UNKNOWN_DAYS] * (not is_scaled and per_day is None))
    return found


def _layer_of(found: Volumes, shows_change: bool) -> Layer:
    if found.network is not None:
        return (changes_layer if shows_change else volumes_layer)(found.network, found.table)
    trips = found.table["trips"]
    breaks = np.geomspace(trips.min(), trips.max(), len(VOLUMES) + 1)[1:-1].tolist()
    return cells_layer(found.table, trips, breaks, VOLUMES, "trips through a cell")


def _show_metrics(found: Volumes) -> None:
    if found.closure is None:
        st.metric("Trips in all", f"{found.total:,.0f}", help="Of all modes and hours.")
        st.metric(
            "Vehicle-km", f"{found.table['vehicle_km'].sum():,.0f}", help="In the chosen modes and hours."
        )
        return
    labels = "Trips affected", "Extra minutes", "Extra km", "With no route"
    for label, name in zip(labels, ClosureEffect._fields, strict=True):
        st.metric(label, f"{getattr(found.closure, name):,.0f}")


def _show_fit(fit: CountFit) -> None:
    st.markdown(escaped(str(fit)))
    st.dataframe(fit.table.assign(geh=fit.geh()).round(1), hide_index=True)
