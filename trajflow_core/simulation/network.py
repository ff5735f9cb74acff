"""Streets, expressways and railways joined into one graph."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from ..data.regions import REGIONS
from ..geo import coastlines, earth, gazetteer
from ..runtime.ragged import offsets_of
from .corridors import corridors
from .streets import street_grid
from .ways import AVENUE, EXPRESSWAY, PLATFORM, RAIL, RAMP, SHINKANSEN

PEOPLE_PER_STATION = 25_000
BOARDING_SECONDS = {RAIL: 90, SHINKANSEN: 300}
DWELL_SECONDS = 35
TOLL_SECONDS = 60
POINTS_PER_INTERCHANGE = 6


class Network(NamedTuple):
    # By node. Street crossings come first.
    points: np.ndarray  # in the plane
    density: np.ndarray  # of people, at the crossings only
    stations: np.ndarray  # nodes
    bus_stops: np.ndarray  # nodes
    offsets: np.ndarray  # of the edges that leave each node
    # By edge, once in each direction.
    tail: np.ndarray
    head: np.ndarray
    way: np.ndarray
    effort: np.ndarray  # metres, less on an easy street
    pause: np.ndarray  # mean seconds of standing still


class Finder:
    """Finds the nearest of some nodes."""

    def __init__(self, points: np.ndarray, nodes: np.ndarray) -> None:
        self.nodes, self.tree = nodes, KDTree(np.c_[points[nodes].real, points[nodes].imag])

    def __call__(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nodes, and how far off they are in the plane."""
        gap, nearest = self.tree.query(np.stack([points.real, points.imag], axis=-1))
        return self.nodes[nearest], gap


@cache
def japan() -> Network:
    land = shapely.transform(coastlines.land_within(*REGIONS["japan"]), in_plane)
    shapely.prepare(land)
    towns = gazetteer.places().query("country == 'JP'")
    centres = earth.to_plane(towns["lat"].to_numpy(), towns["lon"].to_numpy())
    lines = list(corridors(dict(zip(towns["name"], centres, strict=True)), land))
    stations = np.unique(np.concatenate([line.points[line.stops] for line in lines]))
    people = np.r_[1000 * towns["thousands"], np.full(len(stations), PEOPLE_PER_STATION)]
    streets = street_grid(np.r_[centres, stations], people, land)

    parts = [streets.points, stations, *(line.points for line in lines)]
    points, starts = np.concatenate(parts), offsets_of(np.array([len(part) for part in parts]))
    edges, expressways = [streets.edges], []
    for line, start in zip(lines, starts[2:], strict=False):
        nodes, stops = start + np.arange(len(line.points)), start + line.stops
        edges.append(links(nodes[:-1], nodes[1:], line.way, DWELL_SECONDS * np.isin(nodes[:-1], stops)))
        if line.way == EXPRESSWAY:
            expressways.append(nodes)
        else:
            halls = starts[1] + np.searchsorted(stations, points[stops])
            edges.append(links(stops, halls, PLATFORM, BOARDING_SECONDS[line.way]))
    on_avenues = np.unique(streets.edges.loc[streets.edges["way"] == AVENUE, "a"])
    edges += ramps(points, expressways, Finder(points, on_avenues))

    one_way = pd.concat(edges)
    table = pd.concat([one_way, one_way.rename(columns={"a": "b", "b": "a"})]).sort_values("a", kind="stable")
    tail, head, way, ease, pause = (table[name].to_numpy() for name in ("a", "b", "way", "ease", "pause"))
    effort = np.abs(points[head] - points[tail]) * earth.ground_scale(points[tail]) / ease
    offsets = offsets_of(np.bincount(tail, minlength=len(points)))
    halls = np.arange(starts[1], starts[2])
    return Network(points, streets.density, halls, on_avenues, offsets, tail, head, way, effort, pause)


def ramps(points: np.ndarray, expressways: list[np.ndarray], avenue: Finder) -> list[pd.DataFrame]:
    """Join expressways to the avenues that they pass, and to each other where they meet."""
    exits = np.concatenate([np.r_[nodes[::POINTS_PER_INTERCHANGE], nodes[-1]] for nodes in expressways])
    crossings, gap = avenue(points[exits])
    near = gap < 1500
    every = Finder(points, np.concatenate(expressways))
    meeting = every.nodes[every.tree.query_pairs(250, output_type="ndarray")]
    return [
        links(exits[near], crossings[near], RAMP, TOLL_SECONDS),
        links(meeting[:, 0], meeting[:, 1], RAMP, 0),
    ]


def links(a: np.ndarray, b: np.ndarray, way: int, pause: ArrayLike) -> pd.DataFrame:
    return pd.DataFrame({"a": a, "b": b, "way": way, "ease": 1.0, "pause": pause})


def in_plane(lon_lat: np.ndarray) -> np.ndarray:
    points = earth.to_plane(lon_lat[:, 1], lon_lat[:, 0])
    return np.c_[points.real, points.imag]
