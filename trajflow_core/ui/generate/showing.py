"""Generating what was asked for, and the ways to see it on the map."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
import streamlit as st

from ...data.requests import Requests
from ...data.trips import Trips
from ...evaluation.traffic import traffic, volumes, width_for
from ..choices import Chosen, cached
from ..colours import FLOW, VOLUMES
from ..layers import Layer, cells_layer, flow_layer, outline_layer, trips_layer
from .sampling import Sampling

ROUTES, IN_TIME, FLOWING, VOLUME = SIGHTS = "Routes", "Play in time", "Noise to routes", "Volumes"
CURVES_SHOWN = 300
FINEST = 50  # metres
FIXES_FOR_VOLUMES = 4_000_000


@dataclass(frozen=True)
class Order:
    chosen: Chosen
    requests: Requests
    sampling: Sampling

    @property
    def key(self) -> tuple:
        """What the trips depend on, to cache them under."""
        digest = hashlib.sha256(pd.util.hash_pandas_object(self.requests.table).to_numpy().tobytes())
        digest.update(b"".join(shapely.to_wkb(list(self.requests.zones.values()))))
        return self.chosen.key, digest.hexdigest(), self.sampling

    def generate(self, interval: float | None = None) -> Trips:
        return self.chosen.model.generate(self.requests, interval=interval, **self.sampling._asdict())

    @property
    def trips(self) -> Trips:
        return _trips(self.key, self)

    def volumes(self, total: int) -> pd.DataFrame:
        """Cells, and the `trips` through each if there were `total` in all."""
        cells = _volumes(self.key, self)
        return cells.assign(trips=cells["trips"] * total / len(self.requests))


@cached("Generating…")
def _trips(key: tuple, _order: Order) -> Trips:
    return _order.generate()


@cached("Counting the trips on each street…", entries=4)
def _volumes(key: tuple, _order: Order) -> pd.DataFrame:
    # The same routes with a fix every few seconds, as those at the data's own rhythm cut corners.
    trips = _order.generate(max(5, _order.trips.duration.sum() / FIXES_FOR_VOLUMES))
    metres = width_for(trips, FINEST)
    return traffic(metres, trips=volumes(trips, metres))


def layers_of(order: Order, sight: str, total: int) -> list[Layer]:
    model, zones = order.chosen.model, list(order.requests.zones.values())
    if sight == FLOWING:
        some = order.requests.take(slice(CURVES_SHOWN))
        layer = flow_layer(*model.flow_steps(some, **order.sampling._asdict()), FLOW)
    elif sight == VOLUME:
        cells = order.volumes(total)
        edges = np.geomspace(cells["trips"].min(), cells["trips"].max(), len(VOLUMES) + 1)[1:-1].tolist()
        unit = f"trips through a {cells['metres'].iloc[0]:,} m cell"
        layer = cells_layer(cells, cells["trips"], edges, VOLUMES, unit)
    else:
        layer = trips_layer(order.trips, modes=model.modes, timed=sight == IN_TIME)
    return [outline_layer(zones, "Zones"), layer] if zones else [layer]


def warn_of_invention(order: Order) -> None:
    if not order.chosen.model.card.research and order.trips.table["on_atlas"].mean() < 0.5:
        st.warning(
            "These routes are mostly invented: over half of their way is off the streets and lines that the "
            "model knows, drawn in grey. Keep their ends on the grey, or choose a model of that area."
        )


def summarise(trips: Trips) -> None:
    st.metric("Median length", f"{np.median(trips.length) / 1000:,.1f} km")
    st.metric("Median duration", f"{np.median(trips.duration) / 60:,.0f} min")
    st.metric(
        "On the atlas",
        f"{trips.table['on_atlas'].mean():.0%}",
        help="How much of their way is on streets and lines that the model has learned, drawn in grey.",
    )
