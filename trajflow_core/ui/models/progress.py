"""Watching every training run that there is."""

import altair as alt
import pandas as pd
import streamlit as st

from ..choices import choose
from ..markdown import escaped
from ..page import messages, open_view
from ..workspace import models, runs
from .training import fill_in

FINISH_NOW = 0.001  # minutes: a resumed run that has none left saves what it has


def show_runs() -> None:
    states = {run: run.state for run in runs.every()}
    busy = bool(set(runs.BUSY) & set(states.values()))
    st.fragment(_show_runs, run_every=1 if busy else None)(states)


def _show_runs(states: dict[runs.BackgroundRun, runs.State]) -> None:
    if states != {run: run.state for run in runs.every()}:
        st.rerun()
    for run, state in states.items():
        with st.container(border=True), messages():
            left, right = st.columns(2)
            with left:
                st.markdown(f"**New model: {escaped(run.name)}**")
                st.caption(escaped(f"{run.job.data}, {run.job.region}, recipe {run.job.recipe}"))
                _show_state(run, state)
            if losses := run.status["losses"]:
                right.altair_chart(loss_chart(losses))


def _show_state(run: runs.BackgroundRun, state: runs.State) -> None:
    status, notice, row = run.status, st.empty(), st.container(horizontal=True)
    # A protected run never looks at the clock, which would tell how much data there is.
    timed = not run.job.privacy
    if state in runs.BUSY:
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
        notice.success("The model is ready. Use it, and then audit it on the Privacy page.")
        if row.button("Use this model", f"use {run}", type="primary"):
            choose(model=run.name, data=run.job.data, region=run.job.region)
            open_view("Models")
            run.forget()
            st.rerun()
        return
    if state == "failed":
        notice.error(escaped(status["error"]))
    else:
        where = (
            "from its last checkpoint"
            if run.has_checkpoint
            else "from the start, with any noise that it drew"
        )
        notice.info(f"Stopped, with no model yet. It can resume {where}.")
    if state == "stopped" or status.get("may_resume"):
        row.button("Resume", f"resume {run}", on_click=run.resume, type="primary")
    elif row.button("Change the settings", f"change {run}", type="primary"):
        choose(data=run.job.data, region=run.job.region)
        open_view("Train a model")
        fill_in(run.name, run.job)
        run.forget()
        st.rerun()
    if run.has_checkpoint and timed:
        row.button("Make a model of it now", f"finish {run}", on_click=run.resume, args=[FINISH_NOW])
    if row.button("Discard", f"discard {run}"):
        run.forget()
        st.rerun()


def _clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))


def loss_chart(losses: list[list[float]]) -> alt.Chart:
    table = pd.DataFrame(losses, columns=["Step", "Training", "Held out"]).melt("Step", value_name="Loss")
    colour = alt.Color("variable:N", title=None).scale(range=["#EE3377", "#7A828E"])
    lines = alt.Chart(table, height=220).mark_line(point=True)
    return lines.encode(alt.X("Step:Q"), alt.Y("Loss:Q").scale(zero=False), colour)
