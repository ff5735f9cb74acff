"""The journey that the user asks for, by typing or on the map, and the trips generated for it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from ..errors import TrajFlowError
from ..requests import Requests
from ..trips import Trips
from .map import Ends, Point
from .models import BY_KEY, Chosen
from .page import NotYet

FIELDS = ("Origin", "Destination")  # the labels of the two text fields, and their keys
MAX_TRIPS = 500
MAX_SEED = 2**31 - 1


@dataclass(frozen=True)
class Journey:
    typed: tuple[str, ...]  # origin and destination
    mode: str
    count: int
    seed: int

    @property
    def ends(self) -> Ends:
        return [point_in(text) for text in self.typed]


def ask_journey(chosen: Chosen) -> Journey:
    """The journey's fields. They start with an example whenever the model changes."""
    if st.session_state.get("journey_model") != chosen.key or "mode" not in st.session_state:
        ends, mode = example(chosen)
        move_ends(ends)
        st.session_state.update(journey_model=chosen.key, mode=mode)
    typed = [
        st.text_input(name, key=name, placeholder="latitude, longitude", max_chars=60) for name in FIELDS
    ]
    mode = st.selectbox("Mode", chosen.model.modes, key="mode")
    left, right = st.columns(2)
    count = left.number_input("Trips", 1, MAX_TRIPS, 20, key="count")
    seed = right.number_input("Seed", 0, MAX_SEED, 0, key="seed")
    return Journey(tuple(typed), mode, count, seed)


def move_ends(ends: Ends) -> None:
    for name, end in zip(FIELDS, ends, strict=True):
        st.session_state[name] = f"{end[0]:.5f}, {end[1]:.5f}" if end else ""


@st.cache_resource(hash_funcs=BY_KEY, max_entries=4, show_spinner="Warming up the model…")
def example(chosen: Chosen) -> tuple[Ends, str]:
    """The ends and mode of one of the model's longer trips."""
    trips = chosen.model.generate(200)
    trip = np.argsort(trips.length)[-4]
    ends: Ends = [(trips.lat[fix], trips.lon[fix]) for fix in (trips.first[trip], trips.last[trip])]
    return ends, trips.table["mode"].iloc[trip]


def point_in(text: str) -> Point | None:
    try:
        lat, lon = map(float, text.replace(",", " ").split())
    except ValueError:
        return None
    return (lat, lon) if abs(lat) <= 90 and abs(lon) <= 180 else None


@st.cache_resource(hash_funcs=BY_KEY, max_entries=16, show_spinner=False)
def generate(chosen: Chosen, journey: Journey) -> Trips:
    columns: dict[str, Any] = {}
    for name, text, end in zip(map(str.lower, FIELDS), journey.typed, journey.ends, strict=True):
        if not text.strip():
            raise NotYet(f"Click the map to set the {name}, or type it.")
        if end is None:
            raise TrajFlowError(
                f"Write the {name} as latitude, longitude in degrees, such as 35.681, 139.767."
            )
        columns |= {f"{name}_lat": [end[0]], f"{name}_lon": [end[1]]}
    requests = Requests.of(mode=journey.mode, **columns).repeat(journey.count)
    return chosen.model.generate(requests, seed=journey.seed)
