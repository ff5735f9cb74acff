"""Lengths, durations and departures by mode, real beside generated."""

import altair as alt
import pandas as pd
import streamlit as st

from ...evaluation.histograms import QUANTITIES, histograms
from ...reporting.pictures import COLOURS
from ..choices import Data
from ..page import ask_view

ACROSS = 3


def show_histograms(real: Data, generated: Data) -> None:
    label = ask_view(*QUANTITIES.values())
    bins = histograms({"Real": real.trips, "Generated": generated.trips})
    modes = bins[bins["quantity"].map(QUANTITIES) == label].groupby("mode", sort=False)
    columns = st.columns(min(ACROSS, len(modes)))
    for number, (mode, own) in enumerate(modes):
        columns[number % ACROSS].altair_chart(_chart(own, label).properties(title=mode, height=270))


def _chart(bins: pd.DataFrame, label: str) -> alt.Chart:
    scale = alt.Scale(type="linear" if label == QUANTITIES["hour"] else "log", nice=False)
    colours = alt.Scale(domain=list(COLOURS), range=list(COLOURS.values()))
    return (
        alt.Chart(bins)
        .mark_rect(opacity=0.55)
        .encode(
            alt.X("low:Q", title=label, scale=scale).axis(grid=False, format="~r"),
            alt.X2("high:Q"),
            alt.Y("percent:Q", title="% of trips"),
            alt.Y2(datum=0),
            alt.Color("set:N", title=None, scale=colours).legend(orient="top"),
            tooltip=["set", *(alt.Tooltip(name, format=".3~r") for name in ("low", "high", "percent"))],
        )
    )
