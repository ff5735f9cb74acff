"""What lies under the trips: land, place names and the model's atlas. None of it needs a network."""

from typing import Any

import numpy as np
import shapely
import streamlit as st

from .. import geography
from .models import BY_KEY, Chosen

MAX_CELLS = 100_000
MARGIN = 3  # degrees of detailed coast around the model's area
MAX_DETAILED_POINTS = 60_000
COARSE = 0.15  # degrees that the rest of the world's coast may be off


@st.cache_resource(hash_funcs=BY_KEY, max_entries=4, show_spinner=False)
def backdrop(chosen: Chosen) -> dict[str, Any]:
    """Arguments for the map's canvas."""
    south, west, north, east = map(float, chosen.model.bounds)
    east += 360 * (east < west)
    land = land_around(south - MARGIN, west - MARGIN, north + MARGIN, east + MARGIN)
    _, points, (rings, polygons) = shapely.to_ragged_array(land)
    cells = chosen.model.streets(MAX_CELLS)
    weight = cells["volume"].rank(pct=True)
    places = geography.places().sort_values("thousands", ascending=False)
    return {
        "scene": chosen.key,
        "bounds": [[west, south], [east, north]],
        "land": packed(points),
        "land_rings": rings.tolist(),
        "land_polygons": polygons.tolist(),
        "cells": packed(np.c_[cells["lon"], cells["lat"], cells["metres"], weight]),
        "places": places[["name", "lat", "lon"]].to_numpy().tolist(),
    }


def land_around(south: float, west: float, north: float, east: float) -> np.ndarray:
    """The whole world's polygons, detailed inside a box and coarse outside it."""
    near = geography.land_within(south, west, north, east)
    if shapely.get_num_coordinates(near) > MAX_DETAILED_POINTS:
        near = near.simplify(COARSE / 10, preserve_topology=False)
    far = shapely.simplify(geography.land(), COARSE, preserve_topology=False)
    parts = shapely.get_parts([near, *shapely.difference(far, shapely.box(west, south, east, north))])
    return parts[shapely.area(parts) > 0]


def packed(numbers: np.ndarray) -> bytes:
    """As the browser's Float32Array, which holds a longitude to within two metres."""
    return numbers.astype("<f4").tobytes()
