"""What a map can show. A layer is a dict of plain values and arrays, which canvas/layers.js draws."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import shapely

from ..data.trips import Trips
from ..model import Model
from ..runtime.ragged import offsets_of, row_of
from .colours import NEUTRAL, mode_colours
from .routes import along_links, matched, needs_matching

Layer = dict[str, Any]

MAX_PATHS = 20_000
MAX_POINTS = 400_000
MAX_LINKS = 100_000


def trips_layer(
    trips: Trips,
    label: str | None = None,
    colour: str = NEUTRAL,
    modes: Sequence[str] = (),
    timed: bool = False,
    most: int = MAX_PATHS,
    model: Model | None = None,
) -> Layer:
    """Trips in one colour under a `label`, or else in their modes' colours, as those are among `modes`.

    `timed` adds a player. Past `most` trips a sample is drawn, and past MAX_POINTS only some of the points.
    With a `model` that has a network, trips follow its streets between their fixes.
    """
    drawn = trips.take(rows := _sample(trips, most))
    is_matched = model is not None and needs_matching(drawn, model)
    if model and model.network:
        drawn = along_links(matched(drawn, model) if is_matched else drawn, model.network)
    fixes, offsets = _thinned(drawn.offsets)
    group, names = pd.factorize(trips.table["mode"] if label is None else pd.Series(label, trips.table.index))
    colours = mode_colours([*modes, *names]) if label is None else {label: colour}
    legend = [
        [f"{name}: {count:,}", colours[name]] for name, count in zip(names, np.bincount(group), strict=True)
    ]
    remarks = [f"{len(rows):,} of them are drawn"] * (len(rows) < len(trips))
    remarks += ["Matched to the network"] * is_matched
    layer = {
        "kind": "paths",
        "points": np.c_[drawn.lon[fixes], drawn.lat[fixes]],
        "offsets": offsets,
        "group": group[rows],
        "palette": [colours[name] for name in names],
        "legend": sorted(legend) + [[remark, None] for remark in remarks],
    }
    if timed:
        clock = trips.local_departure()
        start = (clock.hour * 3600 + clock.minute * 60 + clock.second).to_numpy() - trips.time[trips.first]
        layer["seconds"] = drawn.time[fixes] + start[rows][row_of(offsets)]  # from each trip's own midnight
    return layer


def _sample(trips: Trips, most: int) -> np.ndarray:
    """Fewer if their routes are long, since thinning those would take them off their streets."""
    rows = np.random.default_rng(0).permutation(len(trips))[:most]
    if trips.links is not None:
        links = trips.links.value_lengths().to_numpy()[rows]
        rows = rows[np.cumsum(links) - links < MAX_LINKS]
    return np.sort(rows)


def _thinned(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    row, fixes = row_of(offsets), np.arange(offsets[-1])
    keep = (fixes - offsets[row]) % (len(fixes) // MAX_POINTS + 1) == 0
    keep[offsets[1:] - 1] = True
    return fixes[keep], offsets_of(np.bincount(row[keep]))


def outline_layer(areas: Sequence[shapely.Geometry], label: str) -> Layer:
    points, ring = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(areas)), return_index=True)
    offsets = offsets_of(np.bincount(ring))
    layer = {"kind": "paths", "points": points, "offsets": offsets, "group": np.zeros(len(offsets) - 1)}
    return layer | {"palette": [NEUTRAL], "legend": [[label, NEUTRAL]]}


def flow_layer(lat: np.ndarray, lon: np.ndarray, colour: str) -> Layer:
    """Curves that change step by step, from (steps + 1, trips, keypoints) arrays. It adds a player."""
    points = np.stack([lon, lat], axis=-1).reshape(-1, 2)
    legend = [["The flow's curves", colour]]
    return {"kind": "flow", "points": points, "shape": lat.shape, "palette": [colour], "legend": legend}


def cells_layer(
    cells: pd.DataFrame, values: pd.Series, breaks: Sequence[float], palette: Sequence[str], unit: str
) -> Layer:
    """Cells (lat, lon, metres) in one colour for each span between `breaks`. Hovering shows a value."""
    order = np.argsort(values.abs().to_numpy())
    return {
        "kind": "cells",
        "points": cells[["lon", "lat"]].to_numpy()[order],
        "metres": float(cells["metres"].max()),
        "values": values.to_numpy()[order],
        "group": np.digitize(values.to_numpy()[order], breaks),
        "palette": list(palette),
        "unit": unit,
        "legend": legend_of(breaks, palette, unit),
    }


def legend_of(breaks: Sequence[float], palette: Sequence[str], unit: str) -> list:
    numbers = [f"{float(f'{edge:.2g}'):,.10g}" for edge in breaks]
    spans = [f"under {numbers[0]}", *map("{} to {}".format, numbers, numbers[1:]), f"{numbers[-1]} or more"]
    return [[unit, None], *zip(spans[::-1], palette[::-1], strict=True)]
