"""The open sea round an atlas, which routes keep off where they have no cell to follow."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely
from scipy.ndimage import binary_erosion

from ...geo import earth, grid
from ...geo.coastlines import land_within
from ...runtime.compiled import inner
from .atlas import LEVELS, Atlas

SQUARES = 384  # along each side of the area
MARGIN = 0.15  # of the atlas's size, on each side
COAST_ERROR = 600.0  # of the coastlines, in the plane
SEAFARING = 0.1  # a mode with this share of its passes at sea is a boat or a plane


class Sea(NamedTuple):
    is_wet: np.ndarray  # (SQUARES, SQUARES), by column and row
    corner: complex
    width: float  # of a square
    avoided: np.ndarray  # by layer of the atlas

    @staticmethod
    def around(atlas: Atlas) -> "Sea":
        _, level, layer = grid.parts_of(atlas.keys)
        layers = int(layer.max(initial=0)) + 1
        if not (top := level == LEVELS - 1).any():
            return Sea(np.zeros((1, 1), bool), 0j, 1.0, np.zeros(layers, bool))
        centres = grid.squares(atlas.keys[top])[0]
        centres = centres[0] + earth.wrapped(centres - centres[0])
        low, high = (complex(end(centres.real), end(centres.imag)) for end in (np.min, np.max))
        size = (max((high - low).real, (high - low).imag) + grid.FINEST * 2**LEVELS) * (1 + 2 * MARGIN)
        corner, width = (low + high - size * (1 + 1j)) / 2, size / SQUARES
        is_wet, middle = _wet_squares(corner, width), np.flatnonzero(level == LEVELS // 2)
        at = earth.wrapped(grid.squares(atlas.keys[middle])[0] - (low + high) / 2) / width
        column, row = (np.stack([at.real, at.imag]) + SQUARES / 2).astype(int).clip(0, SQUARES - 1)
        passes, wet = atlas.volume[middle], is_wet[column, row]
        at_sea, in_all = (np.bincount(layer[middle], some, layers) for some in (passes * wet, passes))
        return Sea(is_wet, corner, width, at_sea < SEAFARING * in_all)


@inner
def is_avoided(sea: Sea, point: complex, layer: int) -> bool:
    at = complex((point - sea.corner).real % earth.EQUATOR, (point - sea.corner).imag) / sea.width
    inside = 0 <= at.real < len(sea.is_wet) and 0 <= at.imag < len(sea.is_wet)
    return (
        inside
        and 0 <= layer < len(sea.avoided)
        and sea.avoided[layer]
        and sea.is_wet[int(at.real), int(at.imag)]
    )


@lru_cache(maxsize=4)
def _wet_squares(corner: complex, width: float) -> np.ndarray:
    along = (np.arange(SQUARES) + 0.5) * width
    lat, lon = earth.from_plane(corner + along[:, None] + 1j * along)
    land = land_within(lat.min(), lon.min(), lat.max(), lon.max())
    shapely.prepare(land)
    is_wet = ~shapely.contains_xy(land, lon, lat)
    return binary_erosion(is_wet, iterations=int(COAST_ERROR / width) + 1, border_value=1)
