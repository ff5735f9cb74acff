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
from .area import Area
from .network import PER_DEGREE
from .tags import CLASS_NAMES, MAIN_CLASSES, WayTags, interpret, restricted_profiles
from .ways import Restriction, Ways

CREDIT = "© OpenStreetMap contributors, under the Open Database License (openstreetmap.org/copyright)"
SIMULATED = (
    "Simulated streets and railways, by TrajFlow"  # the generator in such a file's header, and its credit
)
MAX_POINTS = 100_000_000  # that are kept
READ_KEYS = ("highway", "railway", "route", "area", "junction", "motorroad", "cycleway", "maxspeed", "oneway")
READ_KEYS += ("access", "foot", "bicycle", "vehicle", "motorcar", "motor_vehicle", "bus", "psv")


def read_osm(path: Path, area: Area | None) -> Ways:
    """Memory holds only the ways that are kept. The positions of all nodes wait in a temporary file."""
    file = osmium.io.File(str(path), format_of(path) or "")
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
            ways.with_filter(osmium.filter.KeyFilter("highway", "railway", "route")).with_filter(positions)
            found = _collect(ways, area)
        relations = osmium.FileProcessor(file, osmium.osm.RELATION).with_filter(
            osmium.filter.KeyFilter("type")
        )
        return Ways(*found, _restrictions(relations, set(found[0]["way_id"])), credit)
    except (RuntimeError, osmium.InvalidLocationError) as error:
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
        if len(nodes) > MAX_POINTS:
            raise TrajFlowError(
                f"The ways near these trips have over {MAX_POINTS:,} points. Train on a smaller region."
            )
    table = pd.DataFrame(rows, columns=["way_id", "name", *WayTags._fields])
    return table, np.array(offsets), np.array(nodes), np.array(lat), np.array(lon)


@lru_cache(100_000)
def _interpreted(tags: tuple[tuple[str, str], ...]) -> WayTags | None:
    return interpret(dict(tags))


def _reaches(way: Any, area: Area, main: bool) -> bool:
    """By its ends and its middle. A way cut off by the extract's edge is kept, to be safe."""
    nodes = way.nodes
    for at in (0, len(nodes) - 1, len(nodes) // 2) if len(nodes) else ():
        location = nodes[at].location
        if not location.valid() or area.holds(_rough_point(location.y >> 16, location.x >> 16), main):
            return True
    return False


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
