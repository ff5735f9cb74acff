"""Reading an OpenStreetMap extract."""

import re
from array import array
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import osmium
import pandas as pd

from ..errors import TrajFlowError
from ..geo import earth
from ..geo.paths import Paths
from .area import WIDTH, Area
from .network import PER_DEGREE
from .restrictions import Restriction
from .tags import CLASS_NAMES, MAIN_CLASSES, READ_KEYS, WayTags, interpret, restricted_profiles
from .ways import Ways, check_size

CREDIT = "© OpenStreetMap contributors, under the Open Database License (openstreetmap.org/copyright)"
# The generator in the header of the simulator's file, and its credit.
SIMULATED = "Simulated streets and railways, by TrajFlow"


def read_osm(path: Path, area: Area | None, rails_only: bool) -> Ways:
    """Memory holds only the ways that are kept. The positions of all nodes wait in a temporary file."""
    file = osmium.io.File(str(path), format_of(path) or "osm")
    try:
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            positions = osmium.NodeLocationsForWays(
                osmium.index.create_map(f"sparse_file_array,{folder}/nodes")
            )
            positions.ignore_errors()  # an extract may lack the nodes beyond its edge
            # Nodes have a pass of their own, since Overpass writes them after the ways.
            with osmium.io.Reader(file, osmium.osm.NODE) as reader:
                credit = SIMULATED if reader.header().get("generator") == SIMULATED else CREDIT
                osmium.apply(reader, positions)
            ways = osmium.FileProcessor(file, osmium.osm.WAY)
            keys = ["railway"] if rails_only else ["highway", "railway", "route"]
            ways.with_filter(osmium.filter.KeyFilter(*keys)).with_filter(positions)
            found = _collect(ways, area)
            del ways, positions  # Windows removes no file that is open
        relations = osmium.FileProcessor(file, osmium.osm.RELATION).with_filter(
            osmium.filter.KeyFilter("type")
        )
        return Ways(*found, _restrictions(relations, set(found[0]["way_id"])), credit)
    except TrajFlowError:
        raise
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        raise TrajFlowError(f"This is not a whole OpenStreetMap file ({error}). Download it again.") from None


def format_of(path: Path) -> str | None:
    """Osmium's name for an OpenStreetMap file's format, which it finds only in lower-case endings."""
    found = re.search(r"\.(pbf|osm(\.gz|\.bz2)?)$", path.name.lower())
    return found[1] if found else None


def _collect(
    ways: Any, area: Area | None
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rows, offsets, nodes, lat, lon = [], array("q", [0]), array("q"), array("i"), array("i")
    for way in ways:
        # Most of a country lies far from the trips, and is passed over before its tags are read.
        if area and not _reaches(way, area, main=True):
            continue
        tags = _interpreted(
            tuple((key, value) for key, value in way.tags if key.partition(":")[0] in READ_KEYS)
        )
        if not tags or (area and not _reaches(way, area, CLASS_NAMES[tags.road_class] in MAIN_CLASSES)):
            continue
        row, run = (way.id, way.tags.get("name") or way.tags.get("ref"), *tags), []
        for node in (*way.nodes, None):
            if node is not None and node.ref < 0:
                raise TrajFlowError(
                    "Its nodes have negative ids, as an editor saves new ones. Run `osmium renumber`."
                )
            if node is not None and (location := node.location).valid():
                run.append((node.ref, location.y, location.x))
                continue
            if len(run) > 1:  # a way with missing nodes is kept in pieces
                for column, values in zip((nodes, lat, lon), zip(*run, strict=True), strict=True):
                    column.extend(values)
                rows.append(row)
                offsets.append(len(nodes))
            run = []
        check_size(len(nodes))
    table = pd.DataFrame(rows, columns=["way_id", "name", *WayTags._fields])
    return table, np.array(offsets), np.array(nodes), np.array(lat), np.array(lon)


@lru_cache(100_000)
def _interpreted(tags: tuple[tuple[str, str], ...]) -> WayTags | None:
    return interpret(dict(tags))


def _reaches(way: Any, area: Area, main: bool) -> bool:
    """Whether a way passes through the area. For a short one, its ends and its middle tell."""
    nodes = way.nodes
    count, points = len(nodes), []
    for at in (0, count - 1, count // 2) if count else ():
        if (location := nodes[at].location).valid():
            points.append(_rough_point(location.y >> 16, location.x >> 16))
            if area.holds(points[-1], main):
                return True
    if len(points) == 3 and abs(points[2] - points[0]) + abs(points[2] - points[1]) < WIDTH / 2:
        return False
    places = [node.location for node in nodes]
    line = np.array([_rough_point(one.y >> 16, one.x >> 16) for one in places if one.valid()])
    return len(line) > 0 and bool(area.meets(Paths.through(line[None]), main)[0])


@lru_cache(1_000_000)
def _rough_point(lat: int, lon: int) -> complex:
    """To within a kilometre, so that most ways need no trigonometry."""
    return complex(earth.to_plane((lat << 16) / PER_DEGREE, (lon << 16) / PER_DEGREE))


def _restrictions(relations: Any, kept: set[int]) -> list[Restriction]:
    found = []
    for relation in relations:
        if not relation.tags["type"].startswith("restriction"):
            continue
        members: dict[tuple[str, str], list[int]] = {}
        for member in relation.members:
            members.setdefault((member.role, member.type), []).append(member.ref)
        via, node = members.get(("via", "w"), []), members.get(("via", "n"), [None])[0]
        found += [
            Restriction([source, *via, to], node, only, profiles)
            for only, profiles in restricted_profiles(dict(relation.tags)).items()
            for source in members.get(("from", "w"), [])
            for to in members.get(("to", "w"), [])
            if profiles and source in kept and (via or node)
        ]
    return found
