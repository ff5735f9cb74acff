"""The simulated streets and railways, written as an OpenStreetMap file."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import osmium
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..data.regions import box_of
from ..errors import Option, TrajFlowError
from ..geo import earth
from ..network.osm import SIMULATED, format_of
from ..runtime.atomic import replacing
from .country import Country, japan
from .modes import AVENUE, EXPRESSWAY, RAIL, RAMP, SHINKANSEN, STREET

MARGIN = 0.03  # degrees round the region: about 3 km
DECIMALS = 5  # of a degree, as in the simulated fixes
MAX_WAY_NODES = 2000  # OpenStreetMap's limit
TAGS = {
    STREET: {"highway": "residential", "maxspeed": "20"},
    AVENUE: {"highway": "secondary", "maxspeed": "40"},
    RAMP: {"highway": "motorway_link", "maxspeed": "40", "oneway": "no"},
    EXPRESSWAY: {"highway": "motorway", "maxspeed": "100", "oneway": "no"},
    RAIL: {"railway": "rail", "maxspeed": "80"},
    SHINKANSEN: {"railway": "rail", "maxspeed": "260", "highspeed": "yes"},
}
CORRIDOR_SUFFIXES = {EXPRESSWAY: "Expressway", RAIL: "Line", SHINKANSEN: "Shinkansen"}
# An avenue's name is one of each. Side streets have none, as in Japan.
NAME_STARTS = "Ao", "Asa", "Hana", "Haru", "Hoshi", "Kiku", "Kuri", "Matsu", "Momo", "Sugi", "Take", "Ume"
NAME_ENDS = "bashi", "gawa", "hara", "kaze", "machi", "mori", "no", "saka", "sato", "tani", "yama"


def simulate_network(path: str | Path, region: str = "japan", *, overwrite: bool = False) -> None:
    """Write the streets and railways that simulated trips follow, as a network to train on.

    Args:
        path: the file to write, ending in .osm.pbf or .osm.
        region: as for `simulate`. The network reaches about 3 km beyond it.
        overwrite: replace the file even if it is not a simulated network.

    Example:
        >>> simulate_network("streets.osm.pbf", region="central-tokyo")
    """
    path = Path(path).expanduser()
    check_network_output(path, overwrite)
    south, west, north, east = box_of(region)
    country = japan()
    lat, lon = np.round(earth.from_plane(country.points), DECIMALS)
    inside = (south - MARGIN < lat) & (lat < north + MARGIN) & (west - MARGIN < lon) & (lon < east + MARGIN)
    edges = _merged_edges(country, lat, lon)
    edges = edges[inside[edges["a"]] | inside[edges["b"]]]
    if edges.empty:
        raise TrajFlowError(f"The simulator knows Japan's towns only, and {region!r} holds none.")
    header = osmium.io.Header()
    header.set("generator", SIMULATED)
    with replacing(path) as scratch, osmium.SimpleWriter(_osm_file(scratch), header=header) as writer:
        for node in np.unique(edges[["a", "b"]]).tolist():
            writer.add_node(osmium.osm.mutable.Node(id=node + 1, location=(lon[node], lat[node])))
        for number, (nodes, tags) in enumerate(_ways(edges, country.corridors), 1):
            writer.add_way(osmium.osm.mutable.Way(id=number, nodes=(nodes + 1).tolist(), tags=tags))


def check_network_output(path: Path, overwrite: bool) -> None:
    """Other commands read the file of this name, so a real map is easily given by mistake."""
    if not format_of(path):
        raise TrajFlowError(f"End the network's name in .osm.pbf or .osm, unlike {path}.")
    if path.exists() and not overwrite and not _is_simulated(path):
        raise TrajFlowError(
            f"{path} exists and is not a simulated network. Name a new file.",
            Option("overwrite", True, "to replace it"),
        )


def _osm_file(path: Path) -> osmium.io.File:
    return osmium.io.File(str(path.absolute()), f"{format_of(path)},add_metadata=false")


def _is_simulated(path: Path) -> bool:
    try:
        with osmium.io.Reader(_osm_file(path), osmium.osm.NOTHING) as reader:
            return reader.header().get("generator") == SIMULATED
    except RuntimeError:
        return False


def _merged_edges(country: Country, lat: np.ndarray, lon: np.ndarray) -> pd.DataFrame:
    """Without edges of no length, such as platforms: the lines that they join share a node instead."""
    a, b = country.edges[["a", "b"]].to_numpy().T
    empty = (lat[a] == lat[b]) & (lon[a] == lon[b])
    joined = coo_array((np.ones(empty.sum()), (a[empty], b[empty])), shape=(len(lat), len(lat)))
    group = connected_components(joined, directed=False)[1]
    merged = np.unique(group, return_index=True)[1][group]
    return country.edges.assign(a=merged[a], b=merged[b])[~empty]


def _ways(edges: pd.DataFrame, corridors: list[str]) -> Iterator[tuple[np.ndarray, dict[str, str]]]:
    """The nodes and tags of each unbroken stretch of a street or a corridor."""
    edges = edges.sort_values(["road_class", "line", "along"], kind="stable")
    a, b, road_class, line = edges[["a", "b", "road_class", "line"]].to_numpy().T
    continues = (a[1:] == b[:-1]) & (road_class[1:] == road_class[:-1]) & (line[1:] == line[:-1])
    bounds = np.flatnonzero(np.r_[True, ~continues, True]).tolist()
    for start, stop in pairwise(bounds):
        tags = TAGS[road_class[start]] | _name_tag(road_class[start], line[start], corridors)
        for first in range(start, stop, MAX_WAY_NODES - 1):
            yield np.append(a[first], b[first : min(stop, first + MAX_WAY_NODES - 1)]), tags


def _name_tag(road_class: int, line: int, corridors: list[str]) -> dict[str, str]:
    if road_class in CORRIDOR_SUFFIXES:
        return {"name": f"{corridors[line].title()} {CORRIDOR_SUFFIXES[road_class]}"}
    if road_class == AVENUE:
        return {"name": f"{NAME_STARTS[line % len(NAME_STARTS)]}{NAME_ENDS[line % len(NAME_ENDS)]}-dori"}
    return {}
