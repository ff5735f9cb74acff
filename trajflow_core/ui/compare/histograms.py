"""Lengths, durations and departures by mode, real beside generated."""

import altair as alt
import pandas as pd
import streamlit as st

from ...data.requests import Requests
from ...data.trips import Trips
from ...evaluation.histograms import QUANTITIES, histograms
from ...evaluation.html.pictures import COLOURS
from ...files import read_dataset
from ..choices import ChosenData, ChosenModel, cached
from ..page import ask_view

CHARTS_PER_ROW = 3


def show_histograms(real: ChosenData, generated: ChosenData, chosen: ChosenModel) -> None:
    label, trips = ask_view(*QUANTITIES.values()), generated.trips
    if label == QUANTITIES["hour"] and chosen.model.card.research:
        st.caption("This recipe is given each trip's departure, so they match.")
    elif label == QUANTITIES["hour"]:
        st.caption("For these charts the model is told only each trip's mode, and draws the departure.")
        trips = _generated_from_modes(real, chosen)
    bins = histograms({"Real": read_dataset(real.trips), "Generated": read_dataset(trips)})
    modes = bins[bins["quantity"].map(QUANTITIES) == label].groupby("mode", sort=False)
    columns = st.columns(min(CHARTS_PER_ROW, len(modes)))
    for number, (mode, own) in enumerate(modes):
        columns[number % CHARTS_PER_ROW].altair_chart(_chart(own, label).properties(title=mode, height=320))


@cached("Generating…")
def _generated_from_modes(real: ChosenData, chosen: ChosenModel) -> Trips:
    return chosen.model.generate(Requests.of(real=True, mode=real.trips.table["mode"]))


def _chart(bins: pd.DataFrame, label: str) -> alt.LayerChart:
    scale = alt.Scale(type="linear" if label == QUANTITIES["hour"] else "log", nice=False)
    colours = alt.Scale(domain=list(COLOURS), range=list(COLOURS.values()))
    both = alt.Chart().encode(
        alt.X("low:Q", title=label, scale=scale).axis(grid=False, format="~r"),
        alt.Y("percent:Q", title="% of trips"),
        alt.Color("set:N", title=None, scale=colours).legend(orient="top"),
        tooltip=["set", *(alt.Tooltip(name, format=".3~r") for name in ("low", "high", "percent"))],
    )
    real, generated = (bins[bins["set"] == name] for name in COLOURS)
    closed = pd.concat([generated, generated[-1:].assign(low=generated["high"].max())])
    bars = both.properties(data=real).mark_rect(opacity=0.5).encode(alt.X2("high:Q"), alt.Y2(datum=0))
    return bars + both.properties(data=closed).mark_line(interpolate="step-after")
