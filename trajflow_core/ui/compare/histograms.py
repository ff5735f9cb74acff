"""Lengths, durations and departures by mode, real beside generated."""

import altair as alt
import pandas as pd
import streamlit as st

from ...evaluation.histograms import QUANTITIES, histograms
from ...evaluation.html.pictures import COLOURS
from ...files import read_dataset
from ..page import ask_view
from .comparison import POPULATION, Comparison

CHARTS_PER_ROW = 3


def show_histograms(comparison: Comparison) -> None:
    label, sets = (
        ask_view(*QUANTITIES.values()),
        {comparison.kind: comparison.real, "Generated": comparison.generated()},
    )
    if label == QUANTITIES["hour"] and comparison.paired:
        st.info(f"Paired trips are given their departures. To test those, judge the {POPULATION.lower()}.")
    bins = histograms({name: read_dataset(trips) for name, trips in sets.items()})
    modes = bins[bins["quantity"].map(QUANTITIES) == label].groupby("mode", sort=False)
    columns = st.columns(min(CHARTS_PER_ROW, len(modes)))
    for number, (mode, own) in enumerate(modes):
        columns[number % CHARTS_PER_ROW].altair_chart(_chart(own, label).properties(title=mode, height=320))


def _chart(bins: pd.DataFrame, label: str) -> alt.LayerChart:
    scale = alt.Scale(type="linear" if label == QUANTITIES["hour"] else "log", nice=False)
    names = bins["set"].unique().tolist()
    colours = alt.Scale(domain=names, range=list(COLOURS.values()))
    both = alt.Chart().encode(
        alt.X("low:Q", title=label, scale=scale).axis(grid=False, format="~r"),
        alt.Y("percent:Q", title="% of trips"),
        alt.Color("set:N", title=None, scale=colours).legend(orient="top"),
        tooltip=["set", *(alt.Tooltip(name, format=".3~r") for name in ("low", "high", "percent"))],
    )
    real, generated = (bins[bins["set"] == name] for name in names)
    closed = pd.concat([generated, generated[-1:].assign(low=generated["high"].max())])
    bars = both.properties(data=real).mark_rect(opacity=0.5).encode(alt.X2("high:Q"), alt.Y2(datum=0))
    return bars + both.properties(data=closed).mark_line(interpolate="step-after")
