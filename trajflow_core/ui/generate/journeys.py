"""The journeys that the user asks for, by typing or on the map."""

from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import streamlit as st

from ...data.requests import Requests
from ...errors import TrajFlowError
from ...files import parse_departure
from .. import places
from ..choices import ChosenModel, cached, choose
from ..controls import LABELS
from ..map import Ends, Markers, Point
from ..markdown import escaped
from ..memory import ask, forget, remembered
from ..page import NeedsInput
from ..workspace import models

FIELDS = ("Origin", "Destination")
MAX_TRIPS = 500

_departure = lru_cache(parse_departure)  # or else each click would parse it again


class Journey(NamedTuple):
    typed: tuple[str, ...]  # origin and destination
    ends: Ends
    mode: str
    depart: str
    minutes: float | None
    trips: int

    @property
    def markers(self) -> Markers:
        return Markers([name.lower() for name in FIELDS], self.ends, _move_ends)


def ask_journeys(chosen: ChosenModel) -> list[Journey]:
    """Those that were kept, and then the one in the fields. Until it is changed, that is an example."""
    example_ends, example_mode = example(chosen)
    # A list of matches comes and goes. If it moved the later fields, they would lose what is being typed.
    fields = []
    for name, end in zip(FIELDS, example_ends, strict=True):
        with st.container():
            fields.append(_ask_end(name, end, chosen))
    typed, ends = zip(*fields, strict=True)
    left, right = st.columns(2)
    mode = ask(left.selectbox, LABELS["mode"], example_mode, "journey mode", options=chosen.model.modes)
    count = ask(right.number_input, "Trips", 20, min_value=1, max_value=MAX_TRIPS)
    hint = "Such as 08:30, 07:00-09:00 or 2024-04-01 08:30. If it is empty, the model draws one."
    depart = ask(left.text_input, LABELS["depart"], "08:30", placeholder="drawn", help=hint)
    minutes = ask(right.number_input, "Minutes", None, "duration", min_value=1, placeholder="drawn")
    if any(_key_of(name) in remembered() for name in FIELDS):  # the rest of the example is now the user's too
        for key, value in (*zip(map(_key_of, FIELDS), typed, strict=True), ("journey mode", mode)):
            remembered().setdefault(key, value)
    journey, kept = Journey(typed, list(ends), mode, depart.strip(), minutes, count), _kept()
    if st.button("Keep this pair, and add another") and all(ends):
        kept.append(journey)
        _move_ends([None, None])
        st.rerun()
    for number, pair in enumerate(kept):
        if st.button(escaped(f"Remove pair {number + 1}: {pair.trips} by {pair.mode}"), type="tertiary"):
            del kept[number]
            st.rerun()
    return [*kept, journey]


def _kept() -> list[Journey]:
    return remembered().setdefault("journey pairs", [])


def _key_of(field: str) -> str:
    return f"journey {field}"


def _ask_end(name: str, example_end: Point | None, chosen: ChosenModel) -> tuple[str, Point | None]:
    hints = {"placeholder": "a place, or latitude, longitude", "on_change": _note_typing}
    text = ask(st.text_input, name, _text_of(example_end), _key_of(name), **hints)
    found = places.matches(text, chosen)
    label = next(iter(found), text)
    if len(found) > 1:
        hints = {"options": list(found), "on_change": _note_typing, "label_visibility": "collapsed"}
        label = ask(st.selectbox, f"Which {name.lower()}", label, f"{name} meant by {text}", **hints)
    elif label != text:
        st.caption(escaped(label))
    return text, found.get(label)


def _note_typing() -> None:
    """What is typed may lie off the map, so unlike a click it moves the view."""
    remembered()["places typed"] = remembered().get("places typed", 0) + 1


def _text_of(end: Point | None) -> str:
    return f"{end[0]:.5f}, {end[1]:.5f}" if end else ""


def _move_ends(ends: Ends) -> None:
    remembered().update({_key_of(name): _text_of(end) for name, end in zip(FIELDS, ends, strict=True)})


def offer_other_models(journeys: list[Journey], chosen: ChosenModel) -> None:
    """If the journeys leave the model's area: the smallest that covers them, or a fresh start."""
    lat, lon = np.reshape([end for journey in journeys for end in journey.ends if end], (-1, 2)).T
    if models.covers(chosen.model.card, lat, lon).all():
        return
    areas = {}
    for name in models.names():
        with suppress(TrajFlowError):  # it is damaged
            south, west, north, east = (card := models.card_of(name)).bounds
            if models.covers(card, lat, lon).all():
                areas[name] = (north - south) * ((east - west) % 360)
    row = st.container(horizontal=True, vertical_alignment="center")
    row.text("This journey leaves the model's area.", width="content")
    if areas and row.button(escaped(f"Use {(best := min(areas, key=areas.__getitem__))}, which covers it")):
        choose(model=best)
        st.rerun()
    if row.button("Start again with an example"):
        forget("journey ")
        _note_typing()
        st.rerun()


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


def requests_for(journeys: list[Journey], timezone: str | None) -> Requests:
    """The last journey may be unfinished if others were kept."""
    *kept, last = journeys
    for name, text, end in zip(map(str.lower, FIELDS), last.typed, last.ends, strict=True):
        if end is None and text.strip():
            raise TrajFlowError(f"The {name} was not found. {places.HOW_TO_NAME}")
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
    departure = _departure(journey.depart, timezone) if journey.depart else {}
    return row | departure | {"mode": journey.mode, "duration": journey.minutes and 60 * journey.minutes}
