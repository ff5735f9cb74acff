"""The data, region and model that the user has chosen. They are kept in the URL."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ..data.trips import Trips
from ..files import Summary
from ..model import Model, load_model
from ..model.storage import INDEX
from .markdown import NOT_FOR_SHARING, escaped
from .workspace import datasets, models, regions

CHOOSABLE = {"data": datasets.names, "region": regions.names, "model": models.names}


@dataclass(frozen=True)
class Cacheable:
    name: str
    key: str  # changes with the content, so results can be cached under it


@dataclass(frozen=True)
class ChosenData(Cacheable):
    trips: Trips
    summary: Summary  # of the whole set, before any region

    @property
    def kind(self) -> str:
        """What to call its trips beside generated ones."""
        return "Simulated" if self.trips.are_simulated else "Real"


@dataclass(frozen=True)
class ChosenModel(Cacheable):
    model: Model


def cached(waiting: str | None = None, entries: int = 8) -> Callable[..., Any]:
    """Decorates a function of ChosenData, ChosenModel and uploads. Tabs share its results: change none."""
    by_key: dict = dict.fromkeys([ChosenData, ChosenModel], lambda item: item.key)
    by_key[UploadedFile] = lambda upload: upload.file_id
    return st.cache_resource(
        hash_funcs=by_key, max_entries=entries, show_spinner=waiting or False, show_time=True
    )


@dataclass(frozen=True)
class Choices:
    names: dict[str, str]  # by the keys of CHOOSABLE

    @property
    def whole(self) -> ChosenData:
        """The chosen data, wherever it lies."""
        return data_named(self.names["data"])

    @property
    def region(self) -> regions.Region:
        return regions.read(self.names["region"])

    @property
    def data(self) -> ChosenData:
        """The chosen data inside the chosen region."""
        return _inside(self.whole, self.names["region"], self.region.box)

    @property
    def model(self) -> ChosenModel:
        return model_named(self.names["model"])


def ask_choices(shown: Collection[str]) -> Choices:
    """Only a choice writes to the URL. Each write is a step of the browser's history, which Back undoes."""
    names = {}
    for kind, listed in CHOOSABLE.items():
        options, wanted = listed(), st.query_params.get(kind)
        names[kind] = wanted if wanted and wanted in options else options[0]
        if kind in shown:
            st.session_state[kind] = names[kind]
            st.selectbox(kind.title(), options, key=kind, on_change=_follow, args=[kind])
    return Choices(names)


def choose(**names: str) -> None:
    """Takes effect in the next run: call it in a callback, or before `st.rerun`."""
    st.query_params.update(names)


def _follow(kind: str) -> None:
    choose(**{kind: st.session_state[kind]})


def data_named(name: str) -> ChosenData:
    return _data(name, datasets.file_of(name).stat().st_mtime_ns)


def model_named(name: str) -> ChosenModel:
    return _model(name, (models.folder_of(name) / INDEX).stat().st_mtime_ns)


@cached("Loading the model…")
def _model(name: str, version: int) -> ChosenModel:
    return ChosenModel(name, f"{name}@{version}", load_model(models.folder_of(name)))


@cached("Loading the trips…", entries=3)
def _data(name: str, version: int) -> ChosenData:
    return ChosenData(name, f"{name}@{version}", *datasets.read(name))


@cached("Selecting the region's trips…", entries=4)
def _inside(whole: ChosenData, region: str, box: str | None) -> ChosenData:
    trips = regions.read(region).select(whole.trips)
    return ChosenData(whole.name, f"{whole.key} in {region} {box}", trips, whole.summary)


def describe_model(chosen: ChosenModel) -> None:
    card = chosen.model.card
    if card.not_for_sharing:
        st.markdown(f"{NOT_FOR_SHARING} {escaped(card.not_for_sharing)}")
    elif card.protected:
        st.markdown(f":green-badge[Protected] {escaped(card.guarantee.removeprefix('Protected '))}")
    if card.simulated:
        st.markdown(
            ":orange-badge[Simulated] This model learned from simulated trips: "
            "it shows how TrajFlow works, not how anyone travels."
        )
