"""Travel times between typed places or uploaded zones."""

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ...errors import Option, TrajFlowError
from ...planning import Table, travel_times
from ..choices import ChosenModel, cached
from ..controls import LABELS
from ..generate.journeys import example
from ..generate.options import ask_seed
from ..generate.populations import MAX_TRIPS
from ..map import Point
from ..memory import ask, remembered
from ..places import HOW_TO_NAME, matches
from ..uploads import ZONE_FORMATS, ask_upload, on_disk
from .scenario import Scenario, ask_scenario, offer_table, show_advice_on


def show_travel_times(chosen: ChosenModel) -> None:
    with st.sidebar:
        scenario = ask_scenario(chosen, chosen.model.modes)
        seed = ask_seed()
    left, right = st.columns(2)
    ends = "\n".join(f"{end[0]:.4f}, {end[1]:.4f}" for end in example(chosen)[0] if end)
    with right:
        file = ask_upload("Or zones or points", help=f"{ZONE_FORMATS}, or a table of name, lat and lon.")
    hint = "One on each line: a town, a station, a street, or latitude, longitude."
    typed = ask(left.text_area, LABELS["places"], ends, help=hint, disabled=file is not None)
    if st.button("Work out the times"):
        remembered()["times of"] = chosen.key
    if remembered().get("times of") == chosen.key:
        times = _times(chosen, file or _points(typed, chosen), scenario, seed)
        st.dataframe(times.table, hide_index=True)
        offer_table(times, chosen, "travel_times", "csv")
        show_advice_on(times, chosen)


def _points(typed: str, chosen: ChosenModel) -> dict[str, Point]:
    """Each under the label of its likeliest match, so that the table says which was taken."""
    points: dict[str, Point] = {}
    for line in filter(None, map(str.strip, typed.splitlines())):
        if not (found := matches(line, chosen)):
            raise TrajFlowError(f"{line!r} was not found. {HOW_TO_NAME}")
        points.update([next(iter(found.items()))])
    return points


@cached("Generating…", entries=4)
def _times(
    chosen: ChosenModel, places: UploadedFile | dict[str, Point], scenario: Scenario, seed: int
) -> Table:
    file, points = (None, places) if isinstance(places, dict) else (places, {})
    with scenario.options() as options, on_disk(file) as (path,):
        options |= {"dates": scenario.dates, "seed": seed, "progress": _check_size}
        return travel_times(chosen.model, path or points, **options)


def _check_size(done: int, trips: int) -> None:
    if trips > MAX_TRIPS:
        raise TrajFlowError(
            f"This needs {trips:,} trips, and the app generates up to {MAX_TRIPS:,}.",
            *(Option(name, None, "for fewer") for name in ("mode", "hours", "places")),
        )
