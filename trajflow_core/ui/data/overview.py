"""A set of trips at a glance, and the summary of how it was read."""

import altair as alt
import pandas as pd
import streamlit as st

from ...files import Summary
from ..basemap import NO_STREETS, Streets
from ..choices import Choices, ChosenData, cached
from ..colours import mode_colours
from ..controls import with_app_remarks
from ..layers import Layer, outline_layer, trips_layer
from ..managing import offer_changes
from ..map import draw_map
from ..page import open_view, pages
from ..workspace import datasets, spending
from ..workspace.regions import Region

TRIPS_DRAWN = 2000  # enough for a glance, and a browser with no graphics card stalls on many more


def show_actions(choices: Choices) -> None:
    """Drawn before the trips are read, so that data or a region that gives an error can be deleted."""
    name = choices.names["data"]
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Train a model on these trips", type="primary"):
            open_view("Train a model")
            st.switch_page(pages()["Models"], query_params=choices.names)
        offer_changes("data", name)
        offer_changes("region", choices.names["region"])
    if name not in datasets.SAMPLES:
        network = datasets.network_of(name)
        st.text(f"Network: {network.name if network else 'none'}. {spending.described(spending.of(name))}")


def show_overview(data: ChosenData, region: Region, streets: Streets | None = None) -> None:
    counts, people = _counts(data)
    with st.container(horizontal=True):
        st.metric("Simulated trips" if "simulated" in data.trips.notes else "Trips", f"{len(data.trips):,}")
        st.metric("People", f"{people:,}" if people else "No ids")
        st.metric("Fixes", f"{len(data.trips.time):,}")
        st.metric("Time zone", data.trips.timezone)
    left, right = st.columns([5, 3])
    with left:
        outline = [outline_layer([region.outline], "Region")] if region.outline else []
        credit = data.trips.notes.get("network")
        panels = {"": [layer_of(data), *outline]}
        draw_map("data map", panels, data.key, streets or NO_STREETS, reserved_pixels=330, credit=credit)
    with right:
        _show_counts(counts)


@cached()
def layer_of(data: ChosenData) -> Layer:
    return trips_layer(data.trips, modes=list(data.summary.modes), most=TRIPS_DRAWN)


@cached()
def _counts(data: ChosenData) -> tuple[pd.DataFrame, int]:
    table = data.trips.table.assign(hour=data.trips.local_departure().hour)
    counts = table.groupby(["mode", "hour"]).size().reset_index(name="trips")
    counts["colour"] = counts["mode"].map(mode_colours(list(data.summary.modes)))
    return counts, table["user_id"].nunique() if "user_id" in table else 0


def _show_counts(counts: pd.DataFrame) -> None:
    bars = alt.Chart(counts).mark_bar().encode(color=alt.Color("colour:N", scale=None))
    trips, by_mode = alt.Tooltip("sum(trips):Q", title="trips"), alt.Y("mode:N", title=None)
    modes = bars.encode(alt.X("sum(trips):Q", title="Trips"), by_mode, tooltip=["mode", trips])
    hour = alt.X("hour:O", title="Hour of departure", scale=alt.Scale(domain=list(range(24))))
    hours = bars.encode(
        hour.axis(labelAngle=0, values=list(range(0, 24, 3))),
        alt.Y("trips:Q", title="Trips"),
        tooltip=["mode", "hour", "trips"],
    )
    st.altair_chart(modes.properties(title="By mode", height=220))
    st.altair_chart(hours.properties(title="By hour", height=260))


def show_summary(summary: Summary) -> None:
    left, right = st.columns([5, 3])
    with left:
        st.markdown("**What was understood**")
        st.text("\n".join(map(str, with_app_remarks(summary).remarks)))
    with right:
        st.markdown(f"**Kept {summary.fixes_kept:,} of {summary.fixes_read:,} fixes**")
        if lost := (summary.dropped + summary.skipped).most_common():
            st.dataframe(pd.DataFrame(lost, columns=["Dropped because", "Fixes or rows"]), hide_index=True)
