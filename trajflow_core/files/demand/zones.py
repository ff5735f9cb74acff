"""Named polygons, in longitude and latitude."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from ...errors import Option, TrajFlowError
from ..parsing import positions
from ..parsing.columns import listed, plain
from ..parsing.shapes import geometries
from ..parsing.table import Table
from ..parsing.values import labels
from ..sources import layers, tracks
from ..sources.unpacking import blaming, unpacked
from . import mesh, squares

Zones = dict[str, shapely.Geometry]

NAME_COLUMNS = ("zoneid", "zone", "zonecode", "taz", "id", "code", "keycode", "name", "zonename")
ENDINGS = (".geojson", ".json", ".gpkg", ".shp", ".parquet", ".geoparquet")


def zones_named(names: Collection[str], path: str | Path | None, encoding: str | None = None) -> Zones:
    """The polygons of these names, from a file or else as JIS mesh codes or the names of `squares`."""
    if path is None:
        bounds = {name: mesh.bounds_of(name) or squares.bounds_of(name) for name in names}
        known = {name: shapely.box(*box) for name, box in bounds.items() if box}
        problem = "are not JIS mesh codes"
        option = Option("zones", None, "with a file of their polygons")
    else:
        known = read_zones(path, names, encoding)
        problem = f"are not in {path}, whose zones are {listed(list(known), 5)}"
        option = Option("zones", None, "with another file")
    if missing := [name for name in names if name not in known]:
        raise TrajFlowError(f"These zones {problem}: {listed(missing, 10)}.", option)
    return {name: known[name] for name in names}


def read_zones(path: str | Path, wanted: Collection[str] = (), encoding: str | None = None) -> Zones:
    """Zones are named by the column that holds most of the wanted names, or else by the likeliest one."""
    with unpacked(Path(path)) as files, blaming(path):
        found = [file.path for file in files if file.path.suffix.lower() in ENDINGS]
        if len(found) != 1:
            raise TrajFlowError(f"Zones must be one file of polygons: {', '.join(ENDINGS)}.")
        rows = read_shapes(found[0], encoding)
        shapes = rows.pop("geometry").to_numpy()
        areas = shapely.get_dimensions(shapes) == 2
        if not areas.any():
            raise TrajFlowError("This holds no polygons.")
        if (np.abs(shapely.total_bounds(shapes)) > [360, 90, 360, 90]).any():
            raise TrajFlowError(
                "The zones are not in longitude and latitude, and declare no coordinate system."
            )
        shapes = shapely.make_valid(shapes[areas], method="structure", keep_collapsed=False)
        return by_name(shapes, rows[areas], wanted)


def by_name(shapes: np.ndarray, rows: pd.DataFrame, wanted: Collection[str] = ()) -> Zones:
    """Shapes that share a name are joined. `rows` are their attributes."""
    names = _names(rows, wanted)
    groups = names.groupby(names, sort=False).indices
    return {str(name): shapely.union_all(shapes[members]) for name, members in groups.items()}


def names_at(zones: Zones, lat: np.ndarray, lon: np.ndarray) -> pd.Series:
    """The zone that holds each point: the first of several, and missing for none."""
    point, zone = shapely.STRtree(list(zones.values())).query(shapely.points(lon, lat), "intersects")
    first = np.full(len(lat), len(zones))
    np.minimum.at(first, point, zone)
    return pd.Series([*zones, None], dtype="str").take(first).reset_index(drop=True)


def read_shapes(path: Path, encoding: str | None) -> pd.DataFrame:
    """A layer's rows, with any `geometry` as shapes in longitude and latitude."""
    table = _read(path, encoding)
    if "geometry" not in table.rows:
        return table.rows
    shapes = geometries(table.rows["geometry"])
    if table.crs:
        shapes = shapely.transform(
            shapes, lambda x, y: positions.from_crs(x, y, table.crs)[::-1], interleaved=False
        )
    return table.rows.assign(geometry=shapes)


def _read(path: Path, encoding: str | None) -> Table:
    if path.suffix.lower() in layers.SIGNATURES:
        return layers.read_layer(path, encoding=encoding)
    if path.suffix.lower().endswith("parquet"):
        return layers.read_parquet(path).whole()
    features, document = tracks.load_features(path, encoding)
    rows = pd.DataFrame(map(tracks.properties_of, features), dtype=object)
    rows["geometry"] = [
        feature["geometry"] and shapely.geometry.shape(feature["geometry"]) for feature in features
    ]
    return Table(rows, crs=tracks.crs_of(document))


def _names(rows: pd.DataFrame, wanted: Collection[str]) -> pd.Series:
    columns = {name: pd.Series(labels(rows[name].astype("str"))).astype("str") for name in rows.columns}
    columns["position"] = pd.Series(np.arange(1, len(rows) + 1)).astype("str")

    def suitability(name: str) -> tuple[int, bool, int]:
        values = columns[name]
        rank = NAME_COLUMNS.index(plain(name)) if plain(name) in NAME_COLUMNS else len(NAME_COLUMNS)
        is_name = rank < 3 or (values.is_unique and not values.str.fullmatch(r"\d+\.\d+").any())
        return len(set(values) & set(wanted)), not values.hasnans and is_name, -rank

    return columns[max(columns, key=suitability)]
