"""Choosing a model: a shipped one, or a folder."""

import os
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from ..model import SHIPPED, Model, load_model
from .page import NotYet

OWN = "A model folder…"


@dataclass(frozen=True)
class Chosen:
    model: Model
    key: str  # differs whenever the model does; what is derived from a model is cached under it


# Pass as `hash_funcs` to cache a function of a Chosen.
BY_KEY: dict = {Chosen: lambda chosen: chosen.key}


def choose_model() -> Chosen:
    source = st.selectbox("Model", [*SHIPPED, OWN], format_func=label, key="model")
    if source != OWN:
        return loaded(source, 0)
    typed = (
        st.text_input("Folder", placeholder="as written by trajflow train", key="folder").strip().strip('"')
    )
    if not typed:
        raise NotYet("Type the path of a model folder on this computer.")
    folder = Path(os.path.expanduser(typed)).absolute()  # noqa: PTH111, as Path's own raises on ~nobody
    # Saving a model replaces the folder's entries, which changes its time.
    return loaded(str(folder), folder.stat().st_mtime_ns if folder.exists() else 0)


def label(source: str) -> str:
    return source if source == OWN else f"{source.replace('-', ' ').title()} (simulated)"


@st.cache_resource(max_entries=4, show_spinner="Loading the model…")
def loaded(source: str, version: int) -> Chosen:
    return Chosen(load_model(source), f"{source}@{version}")


def describe_model(chosen: Chosen) -> None:
    if chosen.model.simulated:
        st.markdown(
            ":orange-badge[Simulated] This model learned from simulated trips: "
            "it shows how TrajFlow works, not how anyone travels."
        )
    else:
        st.text(
            f"This model knows a place only as finely as {chosen.model.min_people} or more people share it."
        )
