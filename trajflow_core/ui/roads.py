"""Volumes, or their changes, as a layer of lines: one for each edge, with its two directions together."""

import numpy as np
import pandas as pd

from ..network import Network
from ..network.network import PER_DEGREE
from ..planning import Volumes
from ..runtime.ragged import items_of
from .colours import FEWER, MORE, NEUTRAL, VOLUMES, closed_colour
from .layers import Layer, cells_layer, legend_of

MAX_EDGES = 60_000
THINNEST, THICKEST = 0.8, 7  # pixels


def volumes_layer(found: Volumes) -> Layer:
    """With no network they are cells."""
    if (network := found.network) is None:
        counts = found.table["trips"]
        steps = np.geomspace(counts.min(), counts.max(), len(VOLUMES) + 1)[1:-1].tolist()
        unit = f"trips through a {found.table['metres'].iloc[0]:,} m cell"
        return cells_layer(found.table, counts, steps, VOLUMES, unit)
    edges = _by_edge(found.table)
    trips, closed = edges["trips"].to_numpy(), edges["closed"].to_numpy()
    breaks = (trips.max() / 2.5 ** np.arange(len(VOLUMES) - 1, 0, -1)).tolist()
    group = np.where(closed, len(VOLUMES), np.digitize(trips, breaks))
    legend = legend_of(breaks, VOLUMES, "trips, both ways") + [["Closed", closed_colour()]] * bool(
        closed.any()
    )
    return _lines(network, edges, trips, group) | {
        "palette": [*VOLUMES, closed_colour()],
        "legend": legend,
        "unit": "trips",
    }


def changes_layer(network: Network, table: pd.DataFrame) -> Layer:
    """Unchanged roads are drawn too, so that they can be clicked."""
    edges = _by_edge(table)
    change = edges["change"].to_numpy().round(3)
    group = np.select([edges["closed"], change > 0, change < 0], [0, 1, 2], 3)
    colours = {
        "Closed": closed_colour(),
        "More trips": MORE,
        "Fewer trips": FEWER,
        "No change": f"{NEUTRAL}66",
    }
    about = {"palette": [*colours.values()], "legend": [*colours.items()], "unit": "trips of difference"}
    return _lines(network, edges, change, group) | about


def _by_edge(table: pd.DataFrame) -> pd.DataFrame:
    """Those that changed most, and then the busiest."""
    links = table.reindex(columns=["trips", "change", "closed"], fill_value=0)
    edges = links.groupby(table["link"].to_numpy() >> 1).sum().astype({"closed": bool})
    return edges.iloc[np.lexsort((edges["trips"], edges["change"].abs(), edges["closed"]))[-MAX_EDGES:]]


def _lines(network: Network, edges: pd.DataFrame, amounts: np.ndarray, group: np.ndarray) -> Layer:
    ids = edges.index.to_numpy()
    points, offsets = items_of(network.offsets, ids)
    road = network.describe(2 * ids)
    name, names = pd.factorize(road["name"].fillna(road["road_class"].astype("str")))
    size = np.where(edges["closed"], 1, np.abs(amounts) / (np.abs(amounts).max() or 1))
    return {
        "kind": "roads",
        "points": np.c_[network.lon[points], network.lat[points]] / PER_DEGREE,
        "offsets": offsets,
        "ids": ids,
        "values": amounts,
        "widths": THINNEST + (THICKEST - THINNEST) * size**0.7,
        "group": group,
        "name": name,
        "names": names.tolist(),
    }
