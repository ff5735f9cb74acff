"""The controls for the options of reading, beside a preview of the rows."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from ...files.options import CHOICES, ReadingOptions
from ..controls import COLUMN_LABELS, MODE_ANSWERS, READING_LABELS
from ..markdown import escaped
from ..memory import ask, remembered
from ..workspace import datasets

PREFIX = "reading "  # of the keys of all that is entered for one data set
AUTOMATIC, NO_COLUMN = "automatic", "(none)"
ROWS_SHOWN = 5
COLUMNS_IN_A_ROW = 5
# Each with its help.
OF_TIMES = {
    "timezone": "Of local hours, such as Asia/Tokyo.",
    "source_timezone": "Of times that state none, such as UTC.",
    "source_date": "Of times that are only a time of day, such as 2024-05-14.",
}
OF_FILES = {
    "crs": "Of a file that declares none, such as EPSG:6677 or GCJ-02.",
    "encoding": "Of text files, such as gbk.",
    "layer": "Of a GeoPackage or a workbook that has several.",
}
LIMITS = {
    "stay_radius": "How far a stay in a log may spread.",
    "stay_minutes": "How long a stop must be to end a trip.",
    "gap_minutes": "The silence that ends a trip.",
    "max_accuracy": "A fix whose stated error is larger is dropped.",
}
SWITCHES = {
    "keep_invalid": "Keep the fixes that a validity column rejects.",
    "trust_ids": "Take each id for one traveller, however its fixes zigzag.",
}


def entered(name: str) -> Any:
    """What an option's control holds, before it is drawn."""
    return remembered().get(PREFIX + name) or None


def ask_modes(lacks_modes: bool) -> dict[str, Any]:
    left, right = st.columns(2)
    answer = _ask(
        left.selectbox,
        "modes",
        MODE_ANSWERS["infer" if lacks_modes else None],
        options=list(MODE_ANSWERS.values()),
        accept_new_options=True,
        help="For trips whose file gives no mode. You can also type one, such as TRAM.",
    )
    modes = {text: value for value, text in MODE_ANSWERS.items()}.get(answer, answer)
    labelled = _ask(
        right.selectbox,
        "modes_from",
        None,
        options=datasets.names(),
        placeholder="rules of speed",
        disabled=modes != "infer",
        help="A data set with modes, which must be public or of other people.",
    )
    return {
        "modes": modes,
        "modes_from": datasets.file_of(labelled) if labelled and modes == "infer" else None,
    }


def ask_corrections(rows: pd.DataFrame) -> dict[str, Any]:
    """`rows` are the first of the source."""
    names = list(map(str, rows.columns))
    if names:
        shown = rows.head(ROWS_SHOWN).map(lambda value: str(value)[:80], na_action="ignore")
        st.dataframe(shown.set_axis(names, axis="columns"), hide_index=True, placeholder="")
    columns, times, selection, cutting = st.tabs(["Columns", "Times and files", "Selection", "Cutting"])
    with columns:
        options: dict[str, Any] = {"columns": _ask_columns(names)}
        hint = "What marks a person where there is no column for it."
        options["person_per"] = _ask(
            st.selectbox, "person_per", None, options=CHOICES["person_per"], placeholder="data set", help=hint
        )
    with times:
        *fields, last = st.columns(len(OF_TIMES) + 1)
        options["date_order"] = _ask(
            last.selectbox, "date_order", None, options=CHOICES["date_order"], placeholder=AUTOMATIC
        )
        fields += st.columns(len(OF_FILES) + 1)
        for field, (name, hint) in zip(fields, (OF_TIMES | OF_FILES).items(), strict=False):
            options[name] = _ask(field.text_input, name, "", placeholder=AUTOMATIC, help=hint).strip() or None
    with selection:
        options |= _ask_selection(rows.set_axis(names, axis="columns"))
    with cutting:
        for field, (name, hint) in zip(st.columns(len(LIMITS)), LIMITS.items(), strict=True):
            usual = getattr(ReadingOptions, name)
            hints = {"placeholder": AUTOMATIC if usual is None else f"{usual:g}", "help": hint}
            options[name] = _ask(
                field.number_input, name, None, min_value=0.1, step=1.0, format="%g", **hints
            )
        for name, hint in SWITCHES.items():
            options[name] = _ask(st.toggle, name, False, help=hint)
    return options


def _ask(control: Callable[..., Any], name: str, default: Any, **options: Any) -> Any:
    return ask(control, READING_LABELS[name], default, PREFIX + name, **options)


def _ask_columns(names: list[str]) -> dict[str, str]:
    """A name can be typed too, as another file of a folder may have it, and so can A+B for a person."""
    chosen, fields = {}, list[Any]()
    for role, label in COLUMN_LABELS.items():
        fields = fields or list(st.columns(COLUMNS_IN_A_ROW))
        listed = {"options": [NO_COLUMN, *names], "accept_new_options": True, "placeholder": AUTOMATIC}
        if name := ask(fields.pop(0).selectbox, label, None, f"{PREFIX}column {role}", **listed):
            chosen[role] = "" if name == NO_COLUMN else name
    return chosen


def _ask_selection(rows: pd.DataFrame) -> dict[str, Any]:
    left, middle, right = st.columns(3)
    hint = "Such as a taxi's column for being occupied, to keep its fares."
    columns = _ask(
        left.multiselect, "where", [], options=list(rows.columns), placeholder="all rows", help=hint
    )
    where = {}
    for column in columns:
        seen = {"options": sorted(rows[column].dropna().map(str).unique()), "accept_new_options": True}
        if values := ask(middle.multiselect, escaped(f"{column} is"), [], f"{PREFIX}where {column}", **seen):
            where[column] = values
    hint = "Local days of departure, such as 2024-04-01..2024-04-26. Commas part several spans."
    dates = _ask(right.text_input, "dates", "", placeholder="all days", help=hint)
    return {"where": where, "dates": dates.strip() or None}
