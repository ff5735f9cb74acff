"""Starting a training run, and watching every run that there is."""

from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from ...model import RECIPES
from ...model.card import UNPROTECTED
from ...model.checks import MAX_MINUTES
from ...model.recipes import DEFINITIONS
from ...privacy.accountant import MAX_EPSILON, MIN_EPSILON, Guarantee
from ..choices import Choices, choose
from ..controls import LABELS
from ..markdown import NOT_FOR_SHARING, escaped
from ..page import messages, pages
from ..workspace import models, regions, runs, suggested_name, typed_path

FINISH_NOW = 0.001  # minutes: a resumed run that has none left saves what it has


def ask_training(choices: Choices) -> None:
    data, region = choices.data, choices.names["region"]
    st.text(f"Learn from {len(data.trips):,} trips: the data and the region that are chosen in the sidebar.")
    row = st.container(horizontal=True)
    about = data.name if region == regions.EVERYWHERE else f"{data.name} {region}"
    name = row.text_input("Name", suggested_name(about, models.taken())).strip()
    recipe = row.selectbox(LABELS["recipe"], list(RECIPES))
    research = DEFINITIONS[recipe].research
    minutes = row.number_input(
        LABELS["minutes"], 0.05, float(MAX_MINUTES), 10.0, 1.0, "%g", help="It may need fewer."
    )
    seed = row.number_input(LABELS["seed"], 0, 2**31 - 1, 0, help="Decides which trips are held out.")
    st.caption(f"{RECIPES[recipe]}.")
    privacy = _ask_privacy(research, data.trips.are_simulated)
    network = None if research else _ask_network("new run")
    if st.button("Start training", type="primary"):
        runs.start(name, runs.TrainingJob(data.name, region, recipe, minutes, seed=seed, **privacy), network)
        choose(view="Models")
        st.rerun()


def _ask_privacy(research: bool, simulated: bool) -> dict[str, Any]:
    """Fields of the job. As in `train`, simulated trips are protected only on request."""
    row = st.container(horizontal=True, vertical_alignment="bottom")
    hint = "By differential privacy. Turn it off for public data or your own eyes, to get the best trips."
    protect = row.toggle(LABELS["privacy"], not (research or simulated), help=hint, disabled=research)
    hint = "Lower is safer, and gives less detail."
    epsilon = row.number_input(
        LABELS["epsilon"],
        MIN_EPSILON,
        float(MAX_EPSILON),
        Guarantee().epsilon,
        1.0,
        "%g",
        help=hint,
        disabled=not protect,
        width=150,
    )
    hint = "A place is dropped if its noisy count of people is lower."
    min_people = row.number_input(
        LABELS["min_people"], 1, 1000, 3, help=hint, disabled=not protect, width=150
    )
    if not protect:
        st.caption(
            "Simulated trips hold no one to protect." if simulated else f"{NOT_FOR_SHARING} {UNPROTECTED}"
        )
    return {"privacy": protect, "epsilon": epsilon if protect else None, "min_people": min_people}


def _ask_network(key: str) -> runs.NetworkFile:
    left, right = st.columns(2)
    hint = "A public map to route on: an OpenStreetMap extract (.osm.pbf or .osm), or a file of lines."
    upload = left.file_uploader(f"{LABELS['network']} (optional)", key=f"upload for {key}", help=hint)
    typed = right.text_input("Or name the network's file on this computer", key=f"path for {key}").strip()
    return upload or (typed_path(typed) if typed else None)


def show_runs() -> None:
    states = {run: run.state for run in runs.every()}
    busy = bool({"running", "stopping"} & set(states.values()))
    st.fragment(_show_runs, run_every=1 if busy else None)(states)


def _show_runs(states: dict[runs.BackgroundRun, runs.State]) -> None:
    if states != {run: run.state for run in runs.every()}:
        st.rerun()
    for run, state in states.items():
        with st.container(border=True), messages():
            left, right = st.columns(2)
            with left:
                st.markdown(f"**{escaped(run.name)}**")
                st.caption(escaped(f"{run.job.data}, {run.job.region}, recipe {run.job.recipe}"))
                _show_state(run, state)
            if losses := run.status["losses"]:
                right.altair_chart(loss_chart(losses))


def _show_state(run: runs.BackgroundRun, state: runs.State) -> None:
    status, notice, fields, row = run.status, st.empty(), st.container(), st.container(horizontal=True)
    # A protected run never looks at the clock, which would tell how much data there is.
    timed = not run.job.privacy
    if state in ("running", "stopping"):
        left = max(0, status["budget"] - status["seconds"])
        doing = (
            f"Training: at most {_clock(left)} left"
            if timed
            else f"Training: {_clock(status['seconds'])} so far"
        )
        doing = doing if status["seconds"] else "Learning the streets…"
        doing = "Scoring the model…" if models.folder_of(run.name).exists() else doing
        notice.progress(
            min(1.0, status["seconds"] / status["budget"]), doing if state == "running" else "Stopping…"
        )
        row.button("Stop", f"stop {run}", on_click=run.stop, disabled=state == "stopping")
        return
    if state == "finished":
        notice.success("The model is ready. Use it, and then go to Generate or Compare.")
        if row.button("Use this model", f"use {run}", type="primary"):
            choose(model=run.name, data=run.job.data, region=run.job.region)
            run.forget()
            st.rerun()
        return
    if state == "failed":
        notice.error(escaped(status["error"]))
    else:
        where = (
            "from its last checkpoint" if run.has_checkpoint else "from the start, as it has no checkpoint"
        )
        notice.info(f"Stopped, with no model yet. It can resume {where}.")
    cures = status.get("options", [])
    if "network" in cures:
        with fields:
            network = _ask_network(str(run))
        if row.button("Train with this network", f"network {run}", disabled=network is None, type="primary"):
            run.retry(network)
            st.rerun()
    if "privacy" in cures:
        unprotected = {"privacy": False, "epsilon": None}
        label = "Train without protection, not for sharing"
        row.button(label, f"unprotected {run}", on_click=run.retry, kwargs=unprotected)
    else:  # repeating a count of too few people would give the same
        row.button("Resume", f"resume {run}", on_click=run.resume, type="primary")
    if "person_per" in cures and row.button("Add other data", f"data {run}"):
        choose(view="Add your data")
        st.switch_page(pages()["Data"])
    if run.has_checkpoint and timed:
        row.button("Make a model of it now", f"finish {run}", on_click=run.resume, args=[FINISH_NOW])
    row.button("Discard", f"discard {run}", on_click=run.forget)


def _clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))


def loss_chart(losses: list[list[float]]) -> alt.Chart:
    table = pd.DataFrame(losses, columns=["Step", "Training", "Held out"]).melt("Step", value_name="Loss")
    colour = alt.Color("variable:N", title=None).scale(range=["#EE3377", "#7A828E"])
    lines = alt.Chart(table, height=220).mark_line(point=True)
    return lines.encode(alt.X("Step:Q"), alt.Y("Loss:Q").scale(zero=False), colour)
