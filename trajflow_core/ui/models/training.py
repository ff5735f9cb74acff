"""Starting a training run, once nothing is known to stand in its way."""

from pathlib import Path
from typing import Any

import streamlit as st

from ...errors import Option, TrajFlowError
from ...model import RECIPES
from ...model.card import UNPROTECTED
from ...model.checks import MAX_MINUTES
from ...model.recipes import DEFINITIONS
from ...network.reading import check_network_file
from ...privacy.accountant import MAX_EPSILON, MIN_EPSILON, Guarantee
from ..choices import Choices, ChosenData
from ..controls import AUDIENCES, LABELS
from ..data.networks import streets_near
from ..generate.options import MAX_SEED
from ..markdown import NOT_FOR_SHARING, escaped
from ..memory import ask, forget, remembered
from ..page import messages, open_view
from ..uploads import Source, ask_network
from ..workspace import check_name, datasets, models, regions, runs, spending, suggested_name
from .forecast import forecast

PREFIX = "training "  # of the controls' keys, which end in the job's fields
AUDIENCE_HINTS = [
    "Each person is protected by differential privacy, so the model and its trips may be shared.",
    "No protection, and the best trips: for public data or your own eyes.",
]


def ask_training(choices: Choices) -> None:
    data, region = choices.data, choices.names["region"]
    st.text(f"Learn from {len(data.trips):,} trips: the data and the region that are chosen in the sidebar.")
    row = st.container(horizontal=True)
    about = data.name if region == regions.EVERYWHERE else f"{data.name} {region}"
    name = ask(row.text_input, "Name", suggested_name(about, models.taken()), f"{PREFIX}name").strip()
    hint = "\n".join(f"- `{recipe}`: {escaped(text)}" for recipe, text in RECIPES.items())
    recipe = _ask(row.selectbox, "recipe", "default", options=list(RECIPES), help=hint)
    limits = {"min_value": 0.05, "max_value": float(MAX_MINUTES), "step": 1.0, "format": "%g"}
    minutes = _ask(row.number_input, "minutes", 10.0, help="It may need fewer.", **limits)
    hint = "Decides which trips are held out."
    seed = _ask(row.number_input, "seed", 0, min_value=0, max_value=MAX_SEED, help=hint)
    research = DEFINITIONS[recipe].research
    job = runs.TrainingJob(data.name, region, recipe, minutes, seed=seed, **_ask_privacy(data, research))
    network, can_start = None if research else _ask_network(data.name), False
    with messages():
        _check(name, job, data, network)
        can_start = True
    if st.button("Start training", type="primary", disabled=not can_start) and can_start:
        runs.start(name, job, network)
        forget(f"{PREFIX}name")
        open_view("Models")
        st.rerun()


def fill_in(name: str, job: runs.TrainingJob) -> None:
    """Put a run's settings in the controls."""
    fields = {"name": name, "recipe": job.recipe, "minutes": float(job.minutes), "seed": job.seed}
    fields |= {"min_people": job.min_people, "epsilon": float(job.epsilon or Guarantee().epsilon)}
    fields[f"privacy of {job.data}"] = AUDIENCES[job.privacy]
    remembered().update({PREFIX + field: value for field, value in fields.items()})


def _ask(control: Any, field: str, default: Any, **options: Any) -> Any:
    return ask(control, LABELS[field], default, PREFIX + field, **options)


def _ask_privacy(data: ChosenData, research: bool) -> dict[str, Any]:
    """Fields of the job. Each data set starts protected; as in `train`, simulated trips only on request."""
    left, middle, right = st.columns([4, 1.3, 1.3])
    simulated = data.trips.are_simulated
    audience = ask(
        left.radio,
        LABELS["privacy"],
        AUDIENCES[not (simulated or research)],
        f"{PREFIX}privacy of {data.name}" + " by a research recipe" * research,
        options=list(AUDIENCES.values()),
        captions=AUDIENCE_HINTS,
        disabled=research,
    )
    protect = audience == AUDIENCES[True]
    limits = {"min_value": MIN_EPSILON, "max_value": float(MAX_EPSILON), "step": 1.0, "format": "%g"}
    hint = "Lower is safer, and gives less detail."
    epsilon = _ask(
        middle.number_input, "epsilon", Guarantee().epsilon, help=hint, disabled=not protect, **limits
    )
    hint = "A place is dropped if its noisy count of people is lower."
    min_people = _ask(
        right.number_input, "min_people", 3, min_value=1, max_value=1000, help=hint, disabled=not protect
    )
    if not protect:
        why = "A research recipe is never protected. " * research
        st.markdown(
            why + ("Simulated trips hold no one." if simulated else f"{NOT_FOR_SHARING} {UNPROTECTED}")
        )
    return {"privacy": protect, "epsilon": epsilon if protect else None, "min_people": min_people}


def _ask_network(data: str) -> Source | None:
    if own := datasets.network_of(data):
        label = escaped(f"Use the data's network, {own.name}")
        if ask(st.toggle, label, True, f"{PREFIX}own network of {data}"):
            return own
    return ask_network(f"{PREFIX}network for {data}")


def _check(name: str, job: runs.TrainingJob, data: ChosenData, network: Source | None) -> None:
    """Raise what the run would, and say what a protected one can expect."""
    check_name(name, models.taken())
    if isinstance(network, Path) and network == datasets.network_of(data.name):
        check_network_file(network)  # it was tried on these trips when they were added
    elif network is not None:
        streets_near(data, network)
    if job.epsilon is None:
        return
    if "user_id" not in data.trips.table:
        raise TrajFlowError(
            "These trips have no ids, so they are one person's, and protection would leave nothing. Add them "
            "again on the Data page, and say there what marks a person.",
            Option("privacy", False, "for a model that you keep to yourself"),
        )
    expected = forecast(data, job.epsilon, network is not None)
    if spent := sum(one.epsilon for one in spending.of(data.name)):
        expected += (
            f" This raises the epsilon spent on these people from {spent:g} to {spent + job.epsilon:g}."
        )
    st.info(escaped(expected))
