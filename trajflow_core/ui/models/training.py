"""Starting a training run, and watching every run that there is."""

import altair as alt
import pandas as pd
import streamlit as st

from ...model import RECIPES
from ...model.card import UNPROTECTED
from ...model.checks import MAX_MINUTES
from ...model.recipes import DEFINITIONS
from ..choices import Choices, choose
from ..controls import LABELS
from ..page import escaped, messages
from ..workspace import models, regions, runs, suggested_name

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
    hint = "How many people must share a place before the model may know it. With 1, keep the model private."
    min_people = row.number_input(LABELS["min_people"], 1, 1000, 3, help=hint, disabled=research)
    seed = row.number_input(LABELS["seed"], 0, 2**31 - 1, 0, help="Decides which trips are held out.")
    st.caption(f"{RECIPES[recipe]}." + f" :red-badge[Not for sharing] {UNPROTECTED}" * research)
    if st.button("Start training", type="primary"):
        runs.start(name, runs.TrainingJob(data.name, region, recipe, minutes, min_people, seed))
        choose(view="Models")
        st.rerun()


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
    status, notice, row = run.status, st.empty(), st.container(horizontal=True)
    if state in ("running", "stopping"):
        minutes, seconds = divmod(round(max(0, status["budget"] - status["seconds"])), 60)
        doing = (
            f"Training: at most {minutes}:{seconds:02} left" if status["seconds"] else "Learning the streets…"
        )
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
    row.button("Resume", f"resume {run}", on_click=run.resume, type="primary")
    if run.has_checkpoint:
        row.button("Make a model of it now", f"finish {run}", on_click=run.resume, args=[FINISH_NOW])
    row.button("Discard", f"discard {run}", on_click=run.forget)


def loss_chart(losses: list[list[float]]) -> alt.Chart:
    table = pd.DataFrame(losses, columns=["Step", "Training", "Held out"]).melt("Step", value_name="Loss")
    colour = alt.Color("variable:N", title=None).scale(range=["#EE3377", "#7A828E"])
    lines = alt.Chart(table, height=220).mark_line(point=True)
    return lines.encode(alt.X("Step:Q"), alt.Y("Loss:Q").scale(zero=False), colour)
