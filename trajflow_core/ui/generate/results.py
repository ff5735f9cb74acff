"""Generating what was asked for, and the ways to see it on the map."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import shapely
import streamlit as st

from ...data.requests import Requests
from ...data.trips import Trips
from ...errors import Advice
from ...planning import Volumes, volumes
from ...planning.traffic import CELL_INTERVAL, UNKNOWN_DAYS
from ..choices import ChosenModel, cached
from ..colours import FLOW
from ..layers import Layer, flow_layer, outline_layer, trips_layer
from ..markdown import duration_text
from ..roads import volumes_layer
from .options import GenerateOptions

ROUTES, PLAYBACK, FLOW_STEPS, VOLUME = MAP_VIEWS = "Routes", "Play in time", "Noise to routes", "Volumes"
CURVES_SHOWN = 300


@dataclass(frozen=True)
class Generation:
    """A call of `Model.generate`, whose results are cached."""

    chosen: ChosenModel
    requests: Requests
    options: GenerateOptions
    total: int | None = None  # trips that the volumes stand for; by default those of a day

    @cached_property
    def key(self) -> tuple:
        """What the trips depend on, to cache them under."""
        digest = hashlib.sha256(pd.util.hash_pandas_object(self.requests.rows).to_numpy().tobytes())
        digest.update(np.asarray(self.requests.counts, np.int64).tobytes())
        digest.update(b"".join(shapely.to_wkb(list(self.requests.zones.values()))))
        return self.chosen.key, digest.hexdigest(), self.options

    @property
    def trips(self) -> Trips:
        return _trips(self.key, None, self)

    def volumes(self, **options: Any) -> Volumes:
        """What `volumes` gives for the model, but from the cached trips, so that a closure only reroutes."""
        model, caveats = self.chosen.model, []
        total: float | None = self.total
        if total is None and options.get("counts") is None:
            per_day = model.trips_per_day(self.options.dates)
            total, caveats = per_day or model.card.trips, [UNKNOWN_DAYS] * (per_day is None)
        trips = _trips(self.key, None if model.network else CELL_INTERVAL, self)
        found = volumes(trips, network=model if model.network else None, total=total, **options)
        found.advice.extend(caveats)
        return found


@cached("Generating…")
def _trips(key: tuple, interval: float | None, _generation: Generation) -> Trips:
    options = _generation.options._asdict()
    return _generation.chosen.model.generate(_generation.requests, interval=interval, **options)


def layers_of(generation: Generation, map_view: str) -> tuple[list[Layer], list[Advice]]:
    """And any warnings about what they show."""
    layer, advice = _layer(generation.key, generation.total, map_view, generation)
    zones = list(generation.requests.zones.values())
    return [outline_layer(zones, "Zones"), layer] if zones else [layer], advice


@cached("Drawing…")
def _layer(key: tuple, total: int | None, view: str, _generation: Generation) -> tuple[Layer, list[Advice]]:
    model = _generation.chosen.model
    if view == FLOW_STEPS:
        some = _generation.requests.take(slice(CURVES_SHOWN))
        return flow_layer(*model.flow_steps(some, **_generation.options._asdict()), FLOW), []
    if view == VOLUME:
        found = _generation.volumes()
        return volumes_layer(found), found.advice
    return trips_layer(_generation.trips, modes=model.modes, timed=view == PLAYBACK, model=model), []


def advice_on(generation: Generation, more: list[Advice]) -> list[Advice]:
    """On the requests and their trips, except the trips' notes on their model, which have badges."""
    trips = generation.trips
    badged = {text for name, text in trips.notes.items() if name not in ("inferred_modes", "beyond_the_data")}
    every = [*more, *generation.requests.advice, *generation.chosen.model.advice(trips)]
    return list({advice.text: advice for advice in every if advice.text not in badged}.values())


def show_metrics(trips: Trips) -> None:
    st.metric("Median length", f"{np.median(trips.length) / 1000:,.1f} km")
    st.metric("Median duration", duration_text(np.median(trips.duration) / 60))
    st.metric(
        "On known streets",
        f"{trips.table['on_atlas'].mean():.0%}",
        help="How much of their way is on the model's network, or on streets that it has learned.",
    )
