"""Narrowing the comparison by the real trips' mode, hour and length. Pairs stay together."""

from dataclasses import replace

import numpy as np
import streamlit as st

from ...data.trips import Trips
from ..choices import ChosenData
from ..page import NeedsInput

KILOMETRES = [0, 0.5, 1, 2, 3, 5, 10, 20, 50, 100, 200, 500, np.inf]


def ask_filters(real: ChosenData, generated: Trips) -> tuple[ChosenData, ChosenData]:
    """`generated` answers `real` trip by trip."""
    trips = real.trips
    with st.sidebar:
        modes = st.multiselect("Modes", sorted(trips.table["mode"].unique()), placeholder="All")
        early, late = st.slider("Hour of departure", 0, 24, (0, 24))
        short, long = st.select_slider(
            "Length, km", KILOMETRES, (0, np.inf), lambda km: f"{km:g}".replace("inf", "any")
        )
    hour, km = trips.local_departure().hour, trips.length / 1000
    kept = (early <= hour) & (hour < late) & (short <= km) & (km <= long)
    if modes:
        kept &= trips.table["mode"].isin(modes).to_numpy()
    if not kept.any():
        raise NeedsInput("No real trip passes these filters. Widen them in the sidebar.")
    key = f"{real.key} {modes} {early} {late} {short} {long}"
    return (
        replace(real, key=key, trips=trips.take(kept)),
        replace(real, key=f"answers to {key}", trips=generated.take(kept)),
    )
