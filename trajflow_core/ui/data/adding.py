"""Reading the user's files, correcting what was understood, and keeping the trips."""

from pathlib import Path
from typing import Any
from uuid import uuid4

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ...errors import TrajFlowError
from ...files import prepare
from ...files.options import ReadingOptions
from ..choices import ChosenData, cached, choose
from ..controls import COLUMN_LABELS, READING_LABELS, in_app_words, with_controls
from ..markdown import escaped
from ..page import NeedsInput, messages
from ..uploads import on_disk
from ..workspace import datasets, home, regions, suggested_name, typed_path
from .overview import show_overview, show_summary

TEXT_OPTIONS = {  # each with its help
    "timezone": "Of local hours, such as Asia/Tokyo.",
    "source_timezone": "Of times that state none, such as UTC.",
    "crs": "Of a file that declares none, such as EPSG:6677.",
    "encoding": "Of text files, such as gbk.",
    "layer": "Of a GeoPackage that has several.",
}
AUTOMATIC = "automatic"
STANDARD_MODES = ("WALK", "BIKE", "BUS", "CAR", "TRAIN")


def add_data() -> None:
    left, right = st.columns(2)
    uploads = left.file_uploader("Upload GPS logs or trips", accept_multiple_files=True)
    typed = right.text_input("Or name a file or folder on this computer", help="Better for large data.")
    notice, opened = st.empty(), st.session_state.get("needs correcting", False)
    with st.expander("Correct the columns, the time zone, the modes, or how logs are cut into trips", opened):
        options = _ask_options()
    if not uploads and not typed.strip():
        raise NeedsInput(
            "Upload files or name a path: CSV, Parquet, GPX, KML, GeoJSON, GeoPackage, GeoLife's folders, or "
            "a zip archive of them. Nothing leaves this computer."
        )
    path = typed_path(typed) if typed.strip() else None
    try:
        data = _read(uploads, path, path and path.exists() and path.stat().st_mtime_ns, options)
    except TrajFlowError as error:
        if with_controls(error.advice, READING_LABELS).options and not opened:
            st.session_state["needs correcting"] = True
            st.rerun()
        notice.error(
            escaped(in_app_words(error.advice, READING_LABELS))
        )  # above the panel, which can fill the window
        return
    _offer_to_keep(data)
    show_summary(data.summary)
    show_overview(data, regions.Region(None))


def _ask_options() -> dict[str, Any]:
    st.caption("Give a column by its name or number.")
    row = st.container(horizontal=True)
    typed = {role: row.text_input(label, placeholder=AUTOMATIC) for role, label in COLUMN_LABELS.items()}
    options: dict[str, Any] = {
        "columns": {role: name.strip() for role, name in typed.items() if name.strip()}
    }
    row = st.container(horizontal=True)
    for name, hint in TEXT_OPTIONS.items():
        options[name] = row.text_input(READING_LABELS[name], placeholder=AUTOMATIC, help=hint).strip() or None
    row = st.container(horizontal=True)
    return options | {
        "date_order": row.selectbox(
            READING_LABELS["date_order"], ["dmy", "mdy", "ymd"], None, placeholder=AUTOMATIC
        ),
        "person_per": row.selectbox(
            READING_LABELS["person_per"], ["trip", "file"], None, placeholder="data set"
        ),
        "modes": row.selectbox(
            READING_LABELS["modes"],
            ["infer", *STANDARD_MODES],
            None,
            placeholder="unknown",
            accept_new_options=True,
            help="Infer each trip's mode from its movement, or choose or type one mode for all.",
        ),
        "stay_radius": row.number_input(
            READING_LABELS["stay_radius"], 1, value=int(ReadingOptions.stay_radius)
        ),
        "stay_minutes": row.number_input(
            READING_LABELS["stay_minutes"], 1, value=int(ReadingOptions.stay_minutes)
        ),
        "gap_minutes": row.number_input(READING_LABELS["gap_minutes"], 1, value=None, placeholder=AUTOMATIC),
    }


@cached("Reading and cleaning…", entries=2)
def _read(
    uploads: list[UploadedFile], path: Path | None, version: int, options: dict[str, Any]
) -> ChosenData:
    with on_disk(*uploads) as paths:
        paths += [path] if path else []
        return ChosenData(paths[0].stem, uuid4().hex, *prepare(paths, **options))


def _offer_to_keep(data: ChosenData) -> None:
    row = st.container(horizontal=True, vertical_alignment="bottom")
    name = row.text_input("Name", suggested_name(data.name, datasets.names()), width=300).strip()
    if row.button("Use these trips", type="primary", help=f"Keeps a cleaned copy in `{home()}`."):
        with messages(), st.spinner("Keeping the trips…"):
            datasets.add(name, data.trips, data.summary)
            choose(data=name, region=regions.EVERYWHERE, view="Overview")
            st.rerun()
