"""Real trips that a model has not seen, each with the model's answer to the same request."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from ..data.requests import Requests
from ..data.trips import Trips
from .choices import Choices, ChosenData, ChosenModel, cached
from .workspace import regions, splits


def real_trips(choices: Choices, models: Sequence[ChosenModel]) -> tuple[ChosenData, Trips | None]:
    """The trips that can judge all these models, and the training trips if they are among the data."""
    return _unseen(choices.whole, choices.names["region"], choices.region.box, tuple(models))


@cached("Finding the trips that the model has not seen…")
def _unseen(
    whole: ChosenData, region: str, box: str | None, models: tuple[ChosenModel, ...]
) -> tuple[ChosenData, Trips | None]:
    real, train, reasons = splits.unseen_trips(
        whole.trips, [one.model for one in models], regions.read(region)
    )
    left_out = ", ".join(f"{count:,} {reason}" for reason, count in reasons.items())
    key = f"{whole.key} in {region} {box} unseen by {[chosen.key for chosen in models]}"
    return replace(whole, key=key, trips=real, left_out=left_out), train


@cached("Generating a trip for each real one…")
def answers_to(real: ChosenData, chosen: ChosenModel) -> Trips:
    return chosen.model.generate(Requests.like(real.trips))


def describe_pairs(real: ChosenData, train: Trips | None, models: Sequence[ChosenModel]) -> None:
    simulated = ":orange-badge[Simulated] The “real” trips here are simulated. " * (
        "simulated" in real.trips.notes
    )
    origin = "were held out of training" if train else "are not the data that the model learned from"
    if any(chosen.model.record is None for chosen in models):
        origin = "may include those that a model learned from, as its owner's record is not on this computer"
    left_out = f"**Left out: {real.left_out}.** " if real.left_out else ""
    st.caption(
        f"{simulated}These {len(real.trips):,} real trips {origin}. {left_out}"
        "The model is told only each one's ends, mode and departure, and draws the rest."
    )
