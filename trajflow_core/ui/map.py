"""The map: deck.gl in a frame of its own, which unlike `st.pydeck_chart` takes clicks, links and animates."""

import json
import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pydeck
import streamlit as st
import streamlit.components.v1 as components

from .basemap import NO_STREETS, Streets, float32_bytes, land_and_places
from .layers import Layer
from .memory import remembered

Point = tuple[float, float]  # latitude, longitude
Ends = list[Point | None]
Corners = list[list[float]]  # south-west and north-east, each as longitude, latitude

MAIN_STREETS = 15_000  # segments or cells, which are all that small maps side by side show
CANVAS = Path(__file__).with_name("canvas")
DECK_GL = Path(pydeck.__file__).parent / "nbextension/static"  # internal to pydeck, hence its narrow range


class Markers(NamedTuple):
    """Two points that the user sets by clicking, and moves by dragging."""

    names: Sequence[str]
    ends: Ends
    on_move: Callable[[Ends], None]


def draw_map(
    key: str,
    panels: Mapping[str, Sequence[Layer]],
    scene: str,
    streets: Streets = NO_STREETS,
    markers: Markers | None = None,
    reserved_pixels: int = 260,
    credit: str | None = None,
    on_click: Callable[[int], None] | None = None,
) -> None:
    """Linked maps side by side, each under its title, leaving `reserved_pixels` of the window's height.

    The view fits what is shown when `scene` changes, and stays put otherwise. `credit` is that of the network
    which the trips follow: by default, that of the `streets`. `on_click` is given the
    edge of a road that is clicked.
    """
    arrays: list[np.ndarray] = []

    def pack_later(array: np.ndarray) -> dict[str, int]:
        arrays.append(array.ravel())
        return {"start": sum(map(len, arrays[:-1])), "floats": array.size}

    def on_change() -> None:
        if markers:
            markers.on_move(st.session_state[key]["ends"])
        elif on_click:
            on_click(st.session_state[key]["edge"])

    described = json.dumps(list(panels.items()), default=pack_later)
    numbers = float32_bytes(np.concatenate([[], *arrays]))
    shown = [_points_of(layer) for layers in panels.values() for layer in layers]
    shown += [np.array([end[::-1]] * 100) for end in (markers.ends if markers else []) if end]
    streets = streets.main(MAIN_STREETS) if len(panels) > 1 else streets
    bounds, focus = bounds_of(np.concatenate([np.empty((0, 2)), *shown]), streets.points)
    # Declaring a folder as a component is how Streamlit comes to serve its files.
    components.declare_component("deck", path=DECK_GL)
    components.declare_component("canvas", path=CANVAS)(
        **land_and_places(bounds_of(streets.points)[0] if markers and len(streets.points) else bounds),
        network=float32_bytes(streets.segments),
        atlas=float32_bytes(streets.cells),
        streets_key=streets.key,
        credit=credit or streets.credit,
        panels=described,
        numbers=numbers,
        content=zlib.crc32(numbers, zlib.crc32(described.encode())),
        scene=f"{key} {scene}",
        bounds=bounds,
        focus=focus,
        spare=reserved_pixels,
        tiles=remembered().get("tiles", False),
        markers=markers and {"names": markers.names, "ends": markers.ends},
        closable=on_click is not None,
        key=key,
        on_change=on_change,
    )


def _points_of(layer: Layer) -> np.ndarray:
    """Busy cells and roads count for more, so that a few long trips do not decide the view."""
    if "values" not in layer:
        return layer["points"]
    places = layer["points"][layer["offsets"][:-1]] if "offsets" in layer else layer["points"]
    weight = np.abs(layer["values"]) + 1e-9
    return np.random.default_rng(0).choice(places, 5000, p=weight / weight.sum())


def bounds_of(*candidates: np.ndarray) -> tuple[Corners, Corners]:
    """Around the first set of points that has any: all of them, and the bulk without its far outliers."""
    points = next((points for points in candidates if len(points)), np.array([[-120, -40], [150, 60]]))
    lon, lat = points[:: len(points) // 20_000 + 1].T
    lon = lon[0] + (lon - lon[0] + 180) % 360 - 180  # on past the antimeridian
    least, low, high, most = np.quantile(np.c_[lon, lat], [0, 0.2, 0.8, 1], axis=0)
    reach = 1.5 * (high - low).max() or np.inf
    every = np.array([least, most])
    return every.tolist(), every.clip(low - reach, high + reach).tolist()
