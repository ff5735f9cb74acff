"""Generating what was asked for, and the ways to see it on the map."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
import streamlit as st

from ...data.requests import Requests
from ...data.trips import Trips
from ...errors import Advice
from ...evaluation.cell_volumes import cell_table, cell_width, trips_per_cell
from ..choices import ChosenModel, cached
from ..colours import FLOW, VOLUMES
from ..controls import in_app_words
from ..layers import Layer, cells_layer, flow_layer, outline_layer, trips_layer
from ..markdown import escaped
from .options import GenerateOptions

ROUTES, PLAYBACK, FLOW_STEPS, VOLUME = MAP_VIEWS = "Routes", "Play in time", "Noise to routes", "Volumes"
CURVES_SHOWN = 300
FINEST = 50  # metres
FIXES_FOR_VOLUMES = 4_000_000


@dataclass(frozen=True)
class Generation:
    """A call of `Model.generate`, whose results are cached."""

    chosen: ChosenModel
    requests: Requests
    options: GenerateOptions

    @property
    def key(self) -> tuple:
        """What the trips depend on, to cache them under."""
        digest = hashlib.sha256(pd.util.hash_pandas_object(self.requests.rows).to_numpy().tobytes())
        digest.update(np.asarray(self.requests.counts, np.int64).tobytes())
        digest.update(b"".join(shapely.to_wkb(list(self.requests.zones.values()))))
        return self.chosen.key, digest.hexdigest(), self.options

    def generate(self, interval: float | None = None) -> Trips:
        return self.chosen.model.generate(self.requests, interval=interval, **self.options._asdict())

    @property
    def trips(self) -> Trips:
        return _trips(self.key, self)

    def volumes(self, total: int) -> pd.DataFrame:
        """Cells, and the `trips` through each if there were `total` in all."""
        cells = _volumes(self.key, self)
        return cells.assign(trips=cells["trips"] * total / len(self.requests))


@cached("Generating…")
def _trips(key: tuple, _generation: Generation) -> Trips:
    return _generation.generate()


@cached("Counting the trips on each street…", entries=4)
def _volumes(key: tuple, _generation: Generation) -> pd.DataFrame:
    # The same routes with a fix every few seconds, as those at the data's own rhythm cut corners.
    trips = _generation.generate(max(5, _generation.trips.duration.sum() / FIXES_FOR_VOLUMES))
    metres = cell_width(trips.length, FINEST)
    return cell_table(metres, trips=trips_per_cell(trips, metres))


def layers_of(generation: Generation, map_view: str, total: int) -> list[Layer]:
    model, zones = generation.chosen.model, list(generation.requests.zones.values())
    if map_view == FLOW_STEPS:
        some = generation.requests.take(slice(CURVES_SHOWN))
        layer = flow_layer(*model.flow_steps(some, **generation.options._asdict()), FLOW)
    elif map_view == VOLUME:
        cells = generation.volumes(total)
        edges = np.geomspace(cells["trips"].min(), cells["trips"].max(), len(VOLUMES) + 1)[1:-1].tolist()
        unit = f"trips through a {cells['metres'].iloc[0]:,} m cell"
        layer = cells_layer(cells, cells["trips"], edges, VOLUMES, unit)
    else:
        layer = trips_layer(generation.trips, modes=model.modes, timed=map_view == PLAYBACK)
    return [outline_layer(zones, "Zones"), layer] if zones else [layer]


def advice_on(generation: Generation) -> list[Advice]:
    """On the requests and their trips, except the trips' notes on their model, which have badges."""
    trips = generation.trips
    badged = {text for name, text in trips.notes.items() if name not in ("inferred_modes", "beyond_the_data")}
    of_trips = [advice for advice in generation.chosen.model.advice(trips) if advice.text not in badged]
    return [*generation.requests.advice, *of_trips]


def show_advice(advice: list[Advice]) -> None:
    for each in advice:
        st.warning(escaped(in_app_words(each)))


def show_metrics(trips: Trips) -> None:
    st.metric("Median length", f"{np.median(trips.length) / 1000:,.1f} km")
    st.metric("Median duration", f"{np.median(trips.duration) / 60:,.0f} min")
    st.metric(
        "On the atlas",
        f"{trips.table['on_atlas'].mean():.0%}",
        help="How much of their way is on streets and lines that the model has learned, drawn in grey.",
    )
