"""Reading a layer of lines, whose columns are taken as OpenStreetMap's tags."""

import re
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pyogrio
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..errors import TrajFlowError
from ..geo import earth
from ..runtime.groups import groups_of
from ..runtime.ragged import offsets_of
from .area import Area
from .network import PER_DEGREE
from .osm import CREDIT, READ_KEYS
from .tags import CLASS_NAMES, HIGHWAYS, MAIN_CLASSES, RAILWAYS, WayTags, interpret
from .ways import Ways

CLASS_COLUMNS = ("highway", "fclass", "class", "road_class", "type")
ID_COLUMNS = ("osm_id", "osmid", "way_id", "id")
SNAP = 1e-5  # degrees, about a metre: a line that ends this near another one joins it


def read_layers(path: Path, area: Area | None) -> Ways:
    """Every layer of lines in a file."""
    frame = pd.concat([_lines(frame, area) for frame in _frames(path)], ignore_index=True)
    columns = [name for name in frame if name.partition(":")[0] in (*READ_KEYS, *CLASS_COLUMNS)]
    text = frame[columns].astype("str").fillna("").assign(line="")
    kind, first = groups_of(*(text[name].to_numpy() for name in text))
    kinds = [interpret(_tags_of(row)) for row in text.iloc[first].to_dict("records")]
    tags = pd.DataFrame([one or WayTags(0, 0, 0, 0) for one in kinds], columns=list(WayTags._fields)).iloc[
        kind
    ]
    ids = next((frame[name] for name in ID_COLUMNS if name in frame), pd.Series(frame.index + 1))
    table = tags.reset_index(drop=True).assign(
        way_id=pd.to_numeric(ids, errors="coerce").fillna(0).astype(np.int64), name=frame.get("name")
    )
    kept = ((table["forward"] | table["backward"]) > 0) & (
        frame["near"] | table["road_class"].isin(_main_classes())
    )
    table, lines = table[kept].reset_index(drop=True), frame["geometry"].to_numpy()[kept]
    line, lat, lon = _noded(lines, table["road_class"].to_numpy() >= CLASS_NAMES.index("rail"))
    from_osm = {"highway", "fclass", "osm_id", "osmid"} & set(frame.columns)
    credit = CREDIT if from_osm else f"Streets from {path.name}, under its own licence"
    return Ways(
        table, offsets_of(np.bincount(line, minlength=len(table))), _node_ids(lat, lon), lat, lon, [], credit
    )


def _main_classes() -> list[int]:
    return [CLASS_NAMES.index(name) for name in MAIN_CLASSES]


def _frames(path: Path) -> list[geopandas.GeoDataFrame]:
    try:
        if path.suffix.lower().endswith("parquet"):
            return [geopandas.read_parquet(path)]
        names = [
            name for name, kind in pyogrio.list_layers(path) if kind and not re.search("Point|Polygon", kind)
        ]
        frames = [geopandas.read_file(path, layer=name) for name in names]
    except (RuntimeError, ValueError) as error:
        raise TrajFlowError(
            f"This is neither an OpenStreetMap extract (.osm.pbf or .osm) nor a whole layer of lines ({error})."
        ) from None
    if not frames:
        raise TrajFlowError("This holds no lines.")
    return frames


def _lines(frame: geopandas.GeoDataFrame, area: Area | None) -> pd.DataFrame:
    """Single lines in degrees, within the area for main roads, and whether each is `near` the trips."""
    if frame.crs is None and (np.abs(frame.total_bounds) > [180, 90, 180, 90]).any():
        raise TrajFlowError("Its lines are not in longitude and latitude, and declare no coordinate system.")
    frame = (frame.to_crs(4326) if frame.crs else frame).explode()
    frame = frame[(frame.geom_type == "LineString") & ~frame.is_empty]
    lines = frame.geometry.force_2d().to_numpy()
    table = pd.DataFrame(frame.drop(columns=frame.geometry.name)).rename(
        columns=lambda name: str(name).lower()
    )
    table = table.loc[:, ~table.columns.duplicated()].assign(geometry=lines, near=True)
    if area is None:
        return table
    lon, lat = shapely.get_coordinates(
        shapely.line_interpolate_point(lines[:, None], [0, 0.5, 1], normalized=True)
    ).T
    points = earth.to_plane(lat, lon).tolist()
    near, wide = (
        np.array([area.holds(point, main) for point in points], bool).reshape(-1, 3).any(axis=1)
        for main in (False, True)
    )
    return table.assign(near=near)[wide]


def _tags_of(row: dict) -> dict[str, str]:
    """A line whose columns name no class is a road, and is two-way unless a column says otherwise."""
    tags = {key: value.strip().lower().removesuffix(".0") for key, value in row.items() if value}
    if tags.keys() & {"railway", "route"} and "highway" not in tags:
        return tags
    column = next((name for name in CLASS_COLUMNS if name in tags), "")
    name = next(iter(re.findall(r"[a-z_]+", tags.get(column, ""))), "")  # OSMnx lists several
    if name in RAILWAYS or name == "railway":
        return tags | {"railway": name if name in RAILWAYS else "rail", "highway": ""}
    if name == "ferry":
        return tags | {"route": name, "highway": ""}
    if name in HIGHWAYS or column == "highway" or "highway" in row:
        return ({} if "highway" in row else {"oneway": "no"}) | tags | {"highway": name}
    return tags | {"highway": "road"}


def _noded(lines: np.ndarray, apart: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each point's line, latitude and longitude, with points added where lines meet without sharing one.

    An end that touches a line joins it. Lines that cross are taken for a bridge, unless the layer would
    then fall to pieces. Railways and ferries, which are `apart`, join only their own kind.
    """
    tree = shapely.STRtree(lines)
    ends = shapely.get_point(lines[:, None], [0, -1]).ravel()
    end, other = tree.query(ends, "dwithin", SNAP)
    touches = (end // 2 != other) & (apart[end // 2] == apart[other])
    added = [(other[touches], ends[end[touches]])]
    if _is_in_pieces(*_with_points(lines, added), apart):
        one, other = tree.query(lines, "crosses")
        one, other = (side[(one < other) & (apart[one] == apart[other])] for side in (one, other))
        points, pair = shapely.get_parts(shapely.intersection(lines[one], lines[other]), return_index=True)
        added += [(one[pair], shapely.centroid(points)), (other[pair], shapely.centroid(points))]
    return _with_points(lines, added)


def _with_points(
    lines: np.ndarray, added: list[tuple[np.ndarray, np.ndarray]]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    coordinates, line = shapely.get_coordinates(lines, return_index=True)
    steps = np.hypot(*np.diff(coordinates, axis=0, prepend=coordinates[:1]).T) * (
        np.diff(line, prepend=-1) == 0
    )
    along = pd.Series(steps).groupby(line).cumsum().to_numpy()
    for into, points in added:
        # Just inside the line, so that its own ends stay its ends.
        at = shapely.line_locate_point(lines[into], points).clip(1e-12, shapely.length(lines[into]) - 1e-12)
        coordinates, line, along = (
            np.r_[coordinates, shapely.get_coordinates(points)],
            np.r_[line, into],
            np.r_[along, at],
        )
    order = np.lexsort((along, line))
    line, (lon, lat) = line[order], np.round(coordinates[order].T * PER_DEGREE).astype(np.int32)
    is_new = (np.diff([line, lat, lon], prepend=-1) != 0).any(axis=0)
    return line[is_new], lat[is_new], lon[is_new]


def _is_in_pieces(line: np.ndarray, lat: np.ndarray, lon: np.ndarray, apart: np.ndarray) -> bool:
    """Whether no connected piece holds over half of the streets."""
    node = pd.factorize(_node_ids(lat, lon))[0] + len(apart)
    meetings = coo_array((np.ones(len(line)), (line, node)), shape=(len(apart) + len(line),) * 2)
    piece = connected_components(meetings, directed=False)[1][: len(apart)][~apart]
    return bool(len(piece)) and np.bincount(piece).max() <= len(piece) / 2


def _node_ids(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    return (lat.astype(np.int64) << 32) + lon
