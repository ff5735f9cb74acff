"""Asking for many trips: a whole population, or a scenario of zones and an OD matrix."""

from dataclasses import replace

import numpy as np
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ...data.requests import Requests
from ...errors import Advice
from ...files import read_od_matrix
from ..choices import cached
from ..controls import LABELS
from ..memory import ask
from ..page import NeedsInput
from ..uploads import ZONE_FORMATS, ask_upload, on_disk

MAX_TRIPS = 100_000


def ask_count() -> int:
    hint = "More give steadier volumes."
    return ask(st.number_input, LABELS["n"], 3000, min_value=1, max_value=MAX_TRIPS, step=1000, help=hint)


def ask_total(of: str, default: str) -> int | None:
    """Each kind of request has its own."""
    hint = "Volumes are scaled to so many trips, of all modes and hours."
    options = {"min_value": 1, "step": 1000, "placeholder": default, "help": hint}
    return ask(st.number_input, LABELS["total"], None, f"total of {of}", **options)


def ask_zones(hint: str) -> UploadedFile | None:
    """A scenario and its OD table have the same."""
    return ask_upload(LABELS["zones"], help=f"{ZONE_FORMATS}. {hint}")


def population(count: int) -> Requests:
    return Requests.of(mode=[None]).repeat(count)


def ask_scenario() -> tuple[UploadedFile | None, UploadedFile | None]:
    matrix = ask_upload("OD matrix", help="Columns origin_zone, destination_zone and count, or a square.")
    return matrix, ask_zones("JIS mesh codes need none.")


@cached("Reading the matrix…", entries=2)
def scenario(matrix: UploadedFile | None, zones: UploadedFile | None) -> tuple[Requests, int]:
    """The matrix's trips, or past MAX_TRIPS a sample of them, and how many it has."""
    if matrix is None:
        raise NeedsInput(
            "In the sidebar, upload an OD matrix: a CSV file with the columns origin_zone, destination_zone "
            "and count, and optionally mode, from_hour and to_hour. Upload the polygons of its zones too, "
            "unless they are JIS mesh codes."
        )
    with on_disk(matrix, zones) as paths:
        every = read_od_matrix(*paths)
    if len(every) <= MAX_TRIPS:
        return every, len(every)
    sample = every.take(np.sort(np.random.default_rng(0).choice(len(every), MAX_TRIPS, replace=False)))
    warning = Advice(
        f"The matrix has {len(every):,} trips. The map and the downloads hold a sample of {MAX_TRIPS:,}, and "
        "only volumes are scaled up. The command trajflow generate makes them all."
    )
    return replace(sample, advice=(warning, *every.advice)), len(every)
