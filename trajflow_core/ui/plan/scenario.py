"""The modes, hours, day and closed roads that both of the page's views take."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ...planning import Table
from ..choices import ChosenModel, cached
from ..controls import LABELS, in_app_words
from ..generate.options import ask_date
from ..markdown import escaped
from ..page import persistent
from ..uploads import on_disk

BADGED = ("simulated", "protected")  # notes that `describe_model` shows


class Scenario(NamedTuple):
    mode: tuple[str, ...]
    hours: str | None
    dates: tuple[date] | None
    roads: tuple[str, ...] = ()  # closed by name,
    edges: tuple[int, ...] = ()  # by a click,
    file: UploadedFile | None = None  # or in a file

    @contextmanager
    def options(self) -> Iterator[dict[str, Any]]:
        """For `volumes` and `travel_times`, with the dates left to the caller."""
        with on_disk(self.file) as (path,):
            clicked = [pd.DataFrame({"link": [2 * edge for edge in self.edges]})] * bool(self.edges)
            close = [*self.roads, *clicked, *([path] if path else [])]
            yield {"mode": self.mode, "hours": self.hours, "close": close or None}


def ask_scenario(chosen: ChosenModel, modes: list[str]) -> Scenario:
    kept: dict[str, Any] = {"persist_state": "session"}
    mode = st.multiselect(LABELS["mode"], modes, placeholder="all", key=f"modes of {modes}", **kept)
    left, right = st.columns(2)
    hours = left.text_input(placeholder="all day", help="Such as 7-9.", **persistent(LABELS["hours"]))
    with right:
        scenario = Scenario(tuple(mode), hours.strip() or None, ask_date())
    if chosen.model.network is None:
        return scenario
    hint = "Whole roads, by name. A click on the map closes one stretch."
    roads = st.multiselect(LABELS["close"], _road_names(chosen), help=hint, key=f"roads {chosen.key}", **kept)
    if edges := st.session_state.setdefault(_clicks(chosen), []):
        st.button(f"Reopen the {len(edges)} clicked", type="tertiary", on_click=edges.clear)
    hint = "Lines, polygons, points or names, with optional modes and hours."
    file = st.expander("Closures from a file").file_uploader("Closures", help=hint)
    return scenario._replace(roads=tuple(roads), edges=tuple(edges), file=file)


def toggle_edge(chosen: ChosenModel, edge: int) -> None:
    edges = st.session_state[_clicks(chosen)]
    edges[:] = sorted(set(edges) ^ {edge})


def show_advice_on(result: Table, chosen: ChosenModel) -> None:
    notes = result.metadata.notes
    shown_elsewhere = {chosen.model.card.not_for_sharing, *map(notes.get, BADGED)}
    for advice in result.advice:
        if advice.text not in shown_elsewhere:
            show = st.caption if advice.text == notes.get("closure") else st.warning
            show(escaped(in_app_words(advice)))


def offer_download(result: Table, stem: str, ending: str) -> None:
    notes = result.metadata.notes
    name = "simulated_" * ("simulated" in notes) + stem + "_not_for_sharing" * ("not_for_sharing" in notes)

    def content() -> bytes:
        with TemporaryDirectory() as folder:
            result.write(path := Path(folder, name + ending))
            return path.read_bytes()

    st.download_button("Download", content, name + ending, on_click="ignore", type="primary")


def _clicks(chosen: ChosenModel) -> str:
    return f"closed edges of {chosen.key}"


@cached()
def _road_names(chosen: ChosenModel) -> list[str]:
    assert chosen.model.network is not None
    return sorted(set(chosen.model.network.edges["name"].dropna()) - {""})
