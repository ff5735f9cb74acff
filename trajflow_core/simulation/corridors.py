"""Railways and expressways, as smooth curves on land through the points of corridors.toml."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from scipy.interpolate import Akima1DInterpolator

from ..geo import earth
from ..runtime.ragged import offsets_of
from . import modes

FILE = Path(__file__).with_name("corridors.toml")
STEP = 400  # between a curve's points, in the plane
SHORE_MARGIN = 400


class Corridor(NamedTuple):
    name: str
    road_class: int
    points: np.ndarray
    stops: np.ndarray  # which of the points are stations


def corridors(towns: dict[str, complex], land: shapely.Geometry) -> Iterator[Corridor]:
    """Every line. Towns and land are given in the plane."""
    known, inland = dict(towns), land.buffer(-SHORE_MARGIN, quad_segs=2)
    shapely.prepare(inland)
    for kind, lines in tomllib.loads(FILE.read_text("utf-8")).items():
        for name, line in lines.items():
            entries = [entry.split() for entry in line.split(",")]
            known |= {words[0]: position(words) for words in entries if len(words) == 3}
            knots = np.array([known[words[0]] if len(words) == 1 else position(words) for words in entries])
            points, at_knots = curve_through(knots)
            stops = at_knots[[len(words) != 2 for words in entries]]
            yield Corridor(name, getattr(modes, kind), moved_onto_land(points, stops, inland), stops)


def stations() -> list[list[str]]:
    """The name, latitude and longitude of each that is not a town's own."""
    kinds = tomllib.loads(FILE.read_text("utf-8"))
    railways = [line for kind, lines in kinds.items() if kind != "EXPRESSWAY" for line in lines.values()]
    return [words for line in railways for words in map(str.split, line.split(",")) if len(words) == 3]


def position(words: list[str]) -> complex:
    return complex(earth.to_plane(float(words[-2]), float(words[-1])))


def curve_through(knots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points along a smooth curve, and which of them are the knots."""
    at_knots = offsets_of(np.ceil(np.abs(np.diff(knots)) / STEP).astype(int))
    curve = Akima1DInterpolator(at_knots, np.c_[knots.real, knots.imag], method="makima")
    points = curve(np.arange(at_knots[-1] + 1)) @ [1, 1j]
    points[at_knots] = knots  # exactly, so that lines meet
    return points, at_knots


def moved_onto_land(points: np.ndarray, fixed: np.ndarray, inland: shapely.Geometry) -> np.ndarray:
    """Move points at sea to the nearest shore, which leaves a strait to be crossed in one span."""
    at_sea = ~shapely.contains_xy(inland, points.real, points.imag)
    at_sea[fixed] = False
    to_shore = shapely.shortest_line(inland, shapely.points(points[at_sea].real, points[at_sea].imag))
    points[at_sea] = shapely.get_coordinates(to_shore)[::2] @ [1, 1j]
    return points
