"""Reading the user's files, correcting what was understood, and keeping the trips."""

from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import pandas as pd
import streamlit as st

from ...data.trips import UNKNOWN_MODE
from ...errors import TrajFlowError
from ...files import prepare
from ...files.options import ReadingOptions
from ...files.preview import first_rows
from ..choices import ChosenData, cached, choose
from ..controls import READING_LABELS, in_app_words, with_controls
from ..markdown import escaped
from ..memory import ask, forget, remembered
from ..page import NeedsInput, messages, open_view
from ..uploads import Source, ask_network, ask_sources, on_disk, version_of
from ..workspace import datasets, home, regions, suggested_name
from .networks import streets_near
from .options import PREFIX, ask_corrections, ask_modes, entered
from .overview import show_overview, show_summary

ROWS_SAMPLED = 1000  # for the values to select rows by


def add_data() -> None:
    labels = "Upload GPS logs or trips", "Or name a file or folder on this computer"
    sources = ask_sources(*labels, f"{PREFIX}files", accept_multiple_files=True)
    network = ask_network(f"{PREFIX}network")
    if not sources:
        raise NeedsInput(
            "Upload files or name a path: CSV, Parquet, GPX, KML, GeoJSON, GeoPackage, GeoLife's folders, or "
            "a zip archive of them. With a street map too, a model gives better routes from fewer people, "
            "and can close roads. Nothing leaves this computer."
        )
    version = version_of(*sources)
    lacks_modes, needs_correcting = f"{PREFIX}{version} lacks modes", f"{PREFIX}{version} needs correcting"
    options = ask_modes(lacks_modes in remembered())
    above = st.container()  # the panel, which can fill the window
    with st.expander("See the rows, and correct how they are read", needs_correcting in remembered()):
        options |= ask_corrections(_first_rows(version, entered("encoding"), entered("layer"), sources[0]))
    try:
        railways = network if ReadingOptions.of(options).infers_modes else None
        data = _read(version, version_of(railways), options, sources, railways)
        streets = streets_near(data, network) if network else None
    except TrajFlowError as error:
        if with_controls(error.advice, READING_LABELS).options:
            _note_once(needs_correcting)
        above.error(escaped(in_app_words(error.advice, READING_LABELS)))
        return
    if data.summary.modes.get(UNKNOWN_MODE, 0) > len(data.trips) / 2:
        _note_once(lacks_modes)
    with above:
        _describe_reading(data, ReadingOptions.of(options))
        _offer_to_keep(data, network)
    show_summary(data.summary)
    show_overview(data, regions.Region(None), streets)


def _note_once(key: str) -> None:
    """Of something that changes the controls which have just been drawn."""
    if key not in remembered():
        remembered()[key] = True
        st.rerun()


@cached(entries=2)
def _first_rows(version: int, encoding: str | None, layer: str | None, _source: Source) -> pd.DataFrame:
    with suppress(TrajFlowError), on_disk(_source) as (path,):  # reading will say what is wrong
        return first_rows(path, ROWS_SAMPLED, encoding=encoding, layer=layer)
    return pd.DataFrame()


@cached("Reading and cleaning…", entries=2)
def _read(
    version: int, of_network: int, options: dict[str, Any], _sources: list[Source], _network: Source | None
) -> ChosenData:
    with on_disk(_network, *_sources) as (network, *paths):
        return ChosenData(Path(paths[0]).stem, uuid4().hex, *prepare(paths, network=network, **options))


def _describe_reading(data: ChosenData, options: ReadingOptions) -> None:
    shares = data.trips.table["mode"].value_counts(normalize=True)
    modes = ", ".join(f"{share:.1%} {mode}" for mode, share in shares.items())
    doubt = " Speeds can mislead: if all went one way, as taxis do, say so above." * options.infers_modes
    st.text(f"That gives {modes}.{doubt}")
    st.caption(
        f"Logs that mark no trips are cut at each stop of {options.stay_minutes:g} minutes within "
        f"{options.stay_radius:g} m, and at long gaps in the signal: see “Cutting” in the panel below."
    )


def _offer_to_keep(data: ChosenData, network: Source | None) -> None:
    row = st.container(horizontal=True, vertical_alignment="bottom")
    name = ask(
        row.text_input, "Name", suggested_name(data.name, datasets.names()), f"{PREFIX}name", width=300
    )
    pressed = row.button("Use these trips", type="primary", help=f"Keeps a cleaned copy in `{home()}`.")
    people = f"{data.summary.people:,} people" if "user_id" in data.trips.table else "people with no ids"
    row.text(f"{len(data.trips):,} trips of {people}. Check them below.")
    if pressed:
        with messages(), st.spinner("Keeping the trips…"):
            datasets.add(name.strip(), data.trips, data.summary, network)
            forget(PREFIX)
            choose(data=name.strip(), region=regions.EVERYWHERE)
            open_view("Overview")
            st.rerun()
