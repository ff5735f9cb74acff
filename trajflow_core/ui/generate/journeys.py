"""The journeys that the user asks for, by typing or on the map, and the trips generated for them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import streamlit as st

from ...data.requests import Requests
from ...errors import TrajFlowError
from ...files import parse_departure
from ...geo import gazetteer
from ..choices import ChosenModel, cached
from ..controls import LABELS
from ..map import Ends, Markers, Point
from ..markdown import escaped
from ..page import NeedsInput, persistent

FIELDS = ("Origin", "Destination")
MAX_TRIPS = 500


class Journey(NamedTuple):
    typed: tuple[str, ...]  # origin and destination
    ends: Ends
    mode: str
    depart: str
    minutes: float | None
    trips: int

    @property
    def markers(self) -> Markers:
        return Markers([name.lower() for name in FIELDS], self.ends, move_ends)


def ask_journeys(chosen: ChosenModel) -> list[Journey]:
    """Those that were kept, and then the one in the fields. A new model starts with an example."""
    state = st.session_state
    if state.get("journey model") != chosen.key:
        ends, mode = example(chosen)
        move_ends(ends)
        state.update({"journey model": chosen.key, LABELS["mode"]: mode, "kept": [], "typed": None})
    typed, ends = zip(*(_ask_end(name, chosen) for name in FIELDS), strict=True)
    left, right = st.columns(2)
    mode = left.selectbox(options=chosen.model.modes, **persistent(LABELS["mode"]))
    count = right.number_input(min_value=1, max_value=MAX_TRIPS, value=20, **persistent("Trips"))
    hint = "Such as 08:30, 07:00-09:00 or 2024-04-01 08:30. If it is empty, the model draws one."
    depart = left.text_input(value="08:30", placeholder="drawn", help=hint, **persistent(LABELS["depart"]))
    minutes = right.number_input(min_value=1, value=None, placeholder="drawn", **persistent("Minutes"))
    journey = Journey(typed, list(ends), mode, depart.strip(), minutes, count)
    st.button("Keep this pair, and add another", on_click=_keep, args=[journey], disabled=not all(ends))
    for number, kept in enumerate(state["kept"]):
        label = escaped(f"Remove pair {number + 1}: {kept.trips} by {kept.mode}")
        st.button(label, type="tertiary", on_click=_remove, args=[kept])
    return [*state["kept"], journey]


def _ask_end(name: str, chosen: ChosenModel) -> tuple[str, Point | None]:
    text = st.text_input(
        placeholder="a place, or latitude, longitude", on_change=_note_typing, **persistent(name)
    )
    point, place = locate(text, chosen.model.bounds)
    if place:
        st.caption(escaped(place))
    return text, point


def _note_typing() -> None:
    """What is typed may lie off the map, so unlike a click it moves the view."""
    st.session_state["typed"] = [st.session_state[name] for name in FIELDS]


def _keep(journey: Journey) -> None:
    st.session_state["kept"].append(journey)
    move_ends([None, None])


def _remove(journey: Journey) -> None:
    st.session_state["kept"] = [kept for kept in st.session_state["kept"] if kept is not journey]


def move_ends(ends: Ends) -> None:
    for name, end in zip(FIELDS, ends, strict=True):
        st.session_state[name] = f"{end[0]:.5f}, {end[1]:.5f}" if end else ""


@cached("Warming up the model…")
def example(chosen: ChosenModel) -> tuple[Ends, str]:
    """The ends and mode of one of the model's longer trips. A research model has none of its own."""
    if chosen.model.card.research:
        south, west, north, east = chosen.model.bounds
        return [(lat, (west + east) / 2) for lat in np.linspace(south, north, 6)[2:4]], chosen.model.modes[0]
    trips = chosen.model.generate(200)
    trip = np.argsort(trips.length)[-12]
    ends: Ends = [(trips.lat[fix], trips.lon[fix]) for fix in (trips.first[trip], trips.last[trip])]
    return ends, trips.table["mode"].iloc[trip]


def locate(text: str, bounds: Sequence[float]) -> tuple[Point | None, str | None]:
    """The point that the text means, and the place if it names one. Places inside the bounds come first."""
    if not any(map(str.isalpha, text)):
        try:
            lat, lon = map(float, text.replace(",", " ").split())
        except ValueError:
            return None, None
        return (lat, lon) if abs(lat) <= 90 and abs(lon) <= 180 else None, None
    south, west, north, east = bounds
    if (found := gazetteer.find_towns(text)).empty:
        return None, None
    inside = found["lat"].between(south, north) & ((found["lon"] - west) % 360 <= (east - west) % 360)
    name, country, lat, lon = found.iloc[inside.argmax()][["name", "country", "lat", "lon"]]
    return (lat, lon), f"{name} ({country}): {lat}, {lon}"


def requests_for(journeys: list[Journey], timezone: str | None) -> Requests:
    """The last journey may be unfinished if others were kept."""
    *kept, last = journeys
    for name, text, end in zip(map(str.lower, FIELDS), last.typed, last.ends, strict=True):
        if end is None and text.strip():
            raise TrajFlowError(
                f"The {name} was not found. Name a town of 15,000 people or more, in Latin letters, or give "
                "latitude, longitude in degrees, such as 35.681, 139.767."
            )
        if end is None and not kept:
            raise NeedsInput(f"Click the map to set the {name}, or type it.")
    whole = journeys if all(last.ends) else kept
    rows = pd.DataFrame([_row(journey, timezone) for journey in whole])
    return Requests.of(None, False, **{name: rows[name] for name in rows.columns}).repeat(
        np.array([journey.trips for journey in whole])
    )


def _row(journey: Journey, timezone: str | None) -> dict[str, Any]:
    columns = [f"{name.lower()}_{part}" for name in FIELDS for part in ("lat", "lon")]
    row = dict(zip(columns, np.ravel(np.array(journey.ends)), strict=True))
    departure = parse_departure(journey.depart, timezone) if journey.depart else {}
    return row | departure | {"mode": journey.mode, "duration": journey.minutes and 60 * journey.minutes}
