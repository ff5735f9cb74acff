"""Narrowing the comparison by mode, hour and length."""

from typing import NamedTuple

import numpy as np
import streamlit as st

from ...data.trips import Trips
from ..memory import ask

ALL_DAY = (0, 24)


class Filters(NamedTuple):
    modes: tuple[str, ...] = ()
    hours: tuple[int, int] = ALL_DAY
    shortest: float | None = None  # km
    longest: float | None = None

    def mask(self, trips: Trips) -> np.ndarray:
        hour, km = trips.local_departure().hour, trips.length / 1000
        kept = (self.hours[0] <= hour) & (hour < self.hours[1])
        kept &= ((self.shortest or 0) <= km) & (km <= (self.longest or np.inf))
        return kept & trips.table["mode"].isin(self.modes).to_numpy() if self.modes else kept

    def __str__(self) -> str:
        """Empty if they keep every trip."""
        parts = [f"by {' or '.join(self.modes)}"] * bool(self.modes)
        parts += ["leaving from {}:00 to {}:00".format(*self.hours)] * (self.hours != ALL_DAY)
        parts += [
            f"of {km:g} km or {way}" for km, way in ((self.shortest, "more"), (self.longest, "less")) if km
        ]
        return ", ".join(parts)


def ask_filters(real: Trips) -> Filters:
    offered = sorted(real.table["mode"].unique())
    modes = ask(st.multiselect, "Modes", [], options=offered, placeholder="All")
    early, late = ask(st.slider, "Hour of departure", ALL_DAY, min_value=0, max_value=24)
    shortest, longest = (
        ask(field.number_input, label, None, min_value=0.0, step=1.0, format="%g", placeholder="any")
        for field, label in zip(st.columns(2), ("Shortest, km", "Longest, km"), strict=True)
    )
    return Filters(tuple(modes), (early, late), shortest, longest)
