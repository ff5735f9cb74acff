"""The options of `Model.generate` that every kind of request has."""

from datetime import date
from typing import NamedTuple

import streamlit as st

from ...model.checks import MAX_GUIDANCE
from ..controls import LABELS
from ..page import persistent

MAX_SEED = 2**31 - 1
MAX_STEPS = 100


class GenerateOptions(NamedTuple):
    seed: int
    steps: int
    guidance: float | None
    dates: tuple[date] | None


def ask_date() -> tuple[date] | None:
    hint = "Weekdays and weekends differ. If it is empty, trips fall on a week from the middle of the data."
    day = st.date_input(value=None, min_value="1970-01-01", help=hint, **persistent(LABELS["dates"]))
    return (day,) if day else None


def ask_options() -> GenerateOptions:
    dates = ask_date()
    with st.expander("Seed, steps and guidance"):
        seed = st.number_input(
            min_value=0,
            max_value=MAX_SEED,
            help="The same seed gives the same trips.",
            **persistent(LABELS["seed"]),
        )
        steps = st.slider(
            min_value=1,
            max_value=MAX_STEPS,
            value=10,
            help="From noise to a route.",
            **persistent(LABELS["steps"]),
        )
        guidance = st.number_input(
            min_value=0.0,
            max_value=float(MAX_GUIDANCE),
            value=None,
            step=0.5,
            placeholder="the recipe's own",
            help="More gives more typical routes, and less variety. 1 is none.",
            **persistent(LABELS["guidance"]),
        )
    return GenerateOptions(seed, steps, guidance, dates)
