"""Travel times between typed places or uploaded zones."""

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ...errors import Option, TrajFlowError
from ...planning import Table, travel_times
from ..choices import ChosenModel, cached
from ..controls import LABELS
from ..generate.journeys import example, locate
from ..generate.populations import MAX_TRIPS
from ..map import Point
from ..uploads import ZONE_FORMATS, on_disk
from .scenario import Scenario, ask_scenario, offer_download, show_advice_on


def show_travel_times(chosen: ChosenModel) -> None:
    with st.sidebar:
        scenario = ask_scenario(chosen, chosen.model.modes)
    with st.form("places", border=False):
        left, right = st.columns(2)
        typed = left.text_area(
            LABELS["places"],
            "\n".join(f"{end[0]:.4f}, {end[1]:.4f}" for end in example(chosen)[0] if end),
            help="One on each line: a town, or latitude, longitude.",
        )
        file = right.file_uploader(
            "Or zones or points", help=f"{ZONE_FORMATS}, or a table of name, lat and lon."
        )
        if st.form_submit_button("Work out the times"):
            st.session_state["times of"] = chosen.key
    if st.session_state.get("times of") == chosen.key:
        times = _times(chosen, file or _points(typed, chosen), scenario)
        st.dataframe(times.table, hide_index=True)
        offer_download(times, "travel_times", ".csv")
        show_advice_on(times, chosen)


def _points(typed: str, chosen: ChosenModel) -> dict[str, Point]:
    points = {}
    for line in filter(None, map(str.strip, typed.splitlines())):
        if (point := locate(line, chosen.model.bounds)[0]) is None:
            raise TrajFlowError(f"{line!r} is neither a town of 15,000 people nor a latitude and longitude.")
        points[line] = point
    return points


@cached("Generating…", entries=4)
def _times(chosen: ChosenModel, places: UploadedFile | dict[str, Point], scenario: Scenario) -> Table:
    file, points = (None, places) if isinstance(places, dict) else (places, {})
    with scenario.options() as options, on_disk(file) as (path,):
        return travel_times(
            chosen.model, path or points, dates=scenario.dates, progress=_check_size, **options
        )


def _check_size(done: int, trips: int) -> None:
    if trips > MAX_TRIPS:
        raise TrajFlowError(
            f"This needs {trips:,} trips, and the app generates up to {MAX_TRIPS:,}.",
            *(Option(name, None, "for fewer") for name in ("mode", "hours", "places")),
        )
