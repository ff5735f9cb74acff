"""The options of `Model.generate` that every kind of request has."""

from datetime import date
from typing import NamedTuple

import streamlit as st

from ...model.checks import MAX_GUIDANCE
from ..controls import LABELS
from ..memory import ask

MAX_SEED = 2**31 - 1
MAX_STEPS = 100
OWN = "the recipe's own"


class GenerateOptions(NamedTuple):
    dates: tuple[date] | None = None
    seed: int = 0
    steps: int | None = None
    guidance: float | None = None


def ask_date() -> tuple[date] | None:
    hint = "Weekdays and weekends differ. If it is empty, trips fall on a week from the middle of the data."
    day = ask(st.date_input, LABELS["dates"], None, min_value="1970-01-01", max_value="2100-01-01", help=hint)
    return (day,) if day else None


def ask_seed() -> int:
    hint = "The same seed gives the same trips."
    return ask(st.number_input, LABELS["seed"], 0, min_value=0, max_value=MAX_SEED, help=hint)


def ask_options() -> GenerateOptions:
    dates = ask_date()
    with st.expander("Seed, steps and guidance"):
        seed, hint = ask_seed(), "From noise to a route."
        steps = ask(
            st.number_input,
            LABELS["steps"],
            None,
            min_value=1,
            max_value=MAX_STEPS,
            placeholder=OWN,
            help=hint,
        )
        guidance = ask(
            st.number_input,
            LABELS["guidance"],
            None,
            min_value=0.0,
            max_value=float(MAX_GUIDANCE),
            step=0.5,
            placeholder=OWN,
            help="More gives more typical routes, and less variety. 1 is none.",
        )
    return GenerateOptions(dates, seed, steps, guidance)
