"""The simulated country: streets, expressways and railways joined into one graph."""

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
from .modes import AVENUE, EXPRESSWAY, PLATFORM, RAIL, RAMP, SHINKANSEN
from .streets import street_grid

PEOPLE_PER_STATION = 25_000
BOARDING_SECONDS = {RAIL: 90, SHINKANSEN: 300}
DWELL_SECONDS = 35
TOLL_SECONDS = 60
POINTS_PER_INTERCHANGE = 6


class Country(NamedTuple):
    # By node. Street junctions come first.
    points: np.ndarray  # in the plane
    density: np.ndarray  # of people, at the junctions only
    stations: np.ndarray  # nodes
    bus_stops: np.ndarray  # nodes
    offsets: np.ndarray  # of the edges that leave each node
    # By edge, once in each direction.
    tail: np.ndarray
    head: np.ndarray
    road_class: np.ndarray
    weighted_length: np.ndarray  # metres, divided by the street's speed factor
    delay: np.ndarray  # mean seconds of standing still
    # By edge, in one direction: the nodes a and b, road_class, line (which street or corridor), and along.
    edges: pd.DataFrame
    corridors: list[str]  # their names


class NearestNode:
    """Finds the nearest of some nodes."""

    def __init__(self, points: np.ndarray, nodes: np.ndarray) -> None:
        self.nodes, self.tree = nodes, KDTree(np.c_[points[nodes].real, points[nodes].imag])

    def __call__(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nodes, and how far off they are in the plane."""
        distance, nearest = self.tree.query(np.stack([points.real, points.imag], axis=-1))
        return self.nodes[nearest], distance


@cache
def japan() -> Country:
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
    for number, (line, start) in enumerate(zip(lines, starts[2:], strict=False)):
        nodes, stops = start + np.arange(len(line.points)), start + line.stops
        dwell = DWELL_SECONDS * np.isin(nodes[:-1], stops)
        edges.append(edge_table(nodes[:-1], nodes[1:], line.road_class, dwell).assign(line=number))
        if line.road_class == EXPRESSWAY:
            expressways.append(nodes)
        else:
            station_nodes = starts[1] + np.searchsorted(stations, points[stops])
            edges.append(edge_table(stops, station_nodes, PLATFORM, BOARDING_SECONDS[line.road_class]))
    on_avenues = np.unique(streets.edges.loc[streets.edges["road_class"] == AVENUE, "a"])
    edges += ramps(points, expressways, NearestNode(points, on_avenues))

    one_way = pd.concat(edges)
    table = pd.concat([one_way, one_way.rename(columns={"a": "b", "b": "a"})]).sort_values("a", kind="stable")
    tail, head, road_class, speed_factor, delay = (
        table[name].to_numpy() for name in ("a", "b", "road_class", "speed_factor", "delay")
    )
    weighted_length = np.abs(points[head] - points[tail]) * earth.ground_scale(points[tail]) / speed_factor
    offsets = offsets_of(np.bincount(tail, minlength=len(points)))
    station_nodes = np.arange(starts[1], starts[2])
    by_node = points, streets.density, station_nodes, on_avenues, offsets
    by_edge = tail, head, road_class, weighted_length, delay
    return Country(
        *by_node, *by_edge, one_way[["a", "b", "road_class", "line", "along"]], [line.name for line in lines]
    )


def ramps(points: np.ndarray, expressways: list[np.ndarray], avenue: NearestNode) -> list[pd.DataFrame]:
    """Join expressways to the avenues that they pass, and to each other where they meet."""
    exits = np.concatenate([np.r_[nodes[::POINTS_PER_INTERCHANGE], nodes[-1]] for nodes in expressways])
    junctions, distance = avenue(points[exits])
    near = distance < 1500
    every = NearestNode(points, np.concatenate(expressways))
    meeting = every.nodes[every.tree.query_pairs(250, output_type="ndarray")]
    return [
        edge_table(exits[near], junctions[near], RAMP, TOLL_SECONDS),
        edge_table(meeting[:, 0], meeting[:, 1], RAMP, 0),
    ]


def edge_table(a: np.ndarray, b: np.ndarray, road_class: int, delay: ArrayLike) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "a": a,
            "b": b,
            "road_class": road_class,
            "speed_factor": 1.0,
            "delay": delay,
            "line": 0,
            "along": np.arange(len(a)),
        }
    )


def in_plane(lon_lat: np.ndarray) -> np.ndarray:
    points = earth.to_plane(lon_lat[:, 1], lon_lat[:, 0])
    return np.c_[points.real, points.imag]
