"""Asking for many trips: a whole population, or a scenario of zones and an OD matrix."""

import numpy as np
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ...data.requests import Requests
from ...files import read_od_matrix
from ..choices import cached
from ..controls import LABELS
from ..page import NeedsInput, persistent
from ..uploads import ZONE_FORMATS, on_disk

MAX_TRIPS = 100_000


def ask_count() -> int:
    return st.number_input(min_value=1, max_value=MAX_TRIPS, value=3000, step=1000, **persistent(LABELS["n"]))


def ask_total(default: int) -> int:
    hint = "Volumes are scaled so that the generated trips stand for this many."
    return st.number_input("Total trips that they stand for", 1, 10**10, default, 10_000, help=hint)


def population(count: int) -> Requests:
    return Requests.of(mode=[None]).repeat(count)


def ask_scenario() -> tuple[UploadedFile | None, UploadedFile | None]:
    matrix = st.file_uploader(
        "OD matrix", help="Columns origin_zone, destination_zone and count, or a square."
    )
    return matrix, st.file_uploader(LABELS["zones"], help=f"{ZONE_FORMATS}. JIS mesh codes need none.")


@cached("Reading the matrix…", entries=2)
def scenario(matrix: UploadedFile | None, zones: UploadedFile | None, count: int) -> tuple[Requests, int]:
    """At most `count` of the matrix's trips, and how many it has."""
    if matrix is None:
        raise NeedsInput(
            "In the sidebar, upload an OD matrix: a CSV file with the columns origin_zone, destination_zone "
            "and count, and optionally mode, from_hour and to_hour. Upload the polygons of its zones too, "
            "unless they are JIS mesh codes."
        )
    with on_disk(matrix, zones) as paths:
        every = read_od_matrix(*paths)
    drawn = np.random.default_rng(0).choice(len(every), min(count, len(every)), replace=False)
    return every.take(np.sort(drawn)), len(every)
