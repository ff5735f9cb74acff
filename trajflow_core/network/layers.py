"""Reading a network from layers of lines, such as a GeoPackage or a Shapefile."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import geopandas
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import shapely
from pyproj import Transformer

from ..errors import TrajFlowError
from ..geo import earth
from ..geo.paths import Paths
from ..runtime.ragged import offsets_of
from .area import Area
from .layer_tags import has_osm_classes, is_tag, tags_of
from .noding import noded
from .osm import CREDIT
from .profiles import RAIL
from .storage import position_ids
from .tags import CLASS_NAMES, MAIN_CLASSES
from .ways import Ways, check_size

ID_COLUMNS = ("osm_id", "osmid", "way_id", "id")
GRADE_SEPARATED = ("motorway", "ramp", "rail", "subway", "tram", "ferry")  # meet no line by crossing it
BATCH_ROWS = 50_000


def read_layers(path: Path, area: Area | None, rails_only: bool) -> Ways | None:
    """Every layer of lines in a file, a batch at a time: memory holds only the lines that are kept."""
    parts, points = [], 0
    try:
        columns, batches = _open_parquet(path) if _is_parquet(path) else _open_layers(path, area)
        for batch in batches:
            parts.append(_kept(_lines(batch), has_osm_classes(columns), area, rails_only))
            check_size(points := points + shapely.get_num_coordinates(parts[-1]["geometry"]).sum())
    except TrajFlowError:
        raise
    except (RuntimeError, ValueError, OSError, shapely.errors.ShapelyError) as error:
        cause = str(error).split(";")[0].rstrip(".")
        raise TrajFlowError(
            f"This is neither an OpenStreetMap extract nor a whole layer of lines ({cause})."
        ) from None
    if not points:
        return None
    table = _without_twins(pd.concat([part for part in parts if len(part)], ignore_index=True))
    lines, off_grade = table.pop("geometry").to_numpy(), table.pop("off_grade").to_numpy()
    is_rail = (table["forward"] | table["backward"]).to_numpy() == 1 << RAIL
    line, lat, lon = noded(lines, is_rail, ~off_grade & ~_is_of(table, GRADE_SEPARATED))
    from_osm = columns & {"highway", "osm_id", "osmid"}
    credit = CREDIT if from_osm else f"Streets from {path.name}, under its own licence"
    return Ways(table, offsets_of(np.bincount(line)), position_ids(lat, lon), lat, lon, [], credit)


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower().endswith("parquet")


def _open_parquet(path: Path) -> tuple[set[str], Iterator[geopandas.GeoDataFrame]]:
    """The names of the columns in lower case, and the batches, indexed by row number from 1."""
    file = pq.ParquetFile(pa.OSFile(str(path)))
    geo = json.loads((file.metadata.metadata or {}).get(b"geo", "{}"))
    geometry = geo.get("primary_column")
    about = geo.get("columns", {}).get(geometry, {})
    if about.get("encoding") != "WKB":
        raise TrajFlowError("This is not GeoParquet with its lines as WKB, as GeoPandas saves it by default.")
    names = file.schema_arrow.names
    batches = file.iter_batches(BATCH_ROWS, columns=[*filter(_is_wanted, names), geometry])

    def frames() -> Iterator[geopandas.GeoDataFrame]:
        done = 0
        for batch in batches:
            yield _frame(batch, geometry, about.get("crs", 4326), done + 1 + np.arange(len(batch)))
            done += len(batch)

    return set(map(str.lower, names)), frames()


def _open_layers(path: Path, area: Area | None) -> tuple[set[str], Iterator[geopandas.GeoDataFrame]]:
    """As `_open_parquet`, for the formats of GDAL, whose batches are indexed by feature id."""
    layers = {
        name: pyogrio.read_info(path, layer=name)
        for name, kind in pyogrio.list_layers(path)
        if kind and not re.search("Point|Polygon", kind)
    }
    if not layers:
        raise TrajFlowError("This holds no lines.")

    def frames() -> Iterator[geopandas.GeoDataFrame]:
        for name, layer in layers.items():
            wanted, box = list(filter(_is_wanted, layer["fields"])), _box(area, layer["crs"])
            with pyogrio.open_arrow(
                path,
                name,
                columns=wanted,
                bbox=box,
                return_fids=True,
                batch_size=BATCH_ROWS,
                use_pyarrow=True,
            ) as (about, batches):
                for batch in batches:
                    ids = batch[about["fid_column"]].to_numpy()
                    yield _frame(batch, about["geometry_name"] or "wkb_geometry", layer["crs"], ids)

    return {name.lower() for layer in layers.values() for name in layer["fields"]}, frames()


def _is_wanted(column: str) -> bool:
    return is_tag(column) or column.lower() in ("name", *ID_COLUMNS)


def _box(area: Area | None, crs: str | None) -> tuple[float, ...] | None:
    """The area's bounds in a layer's coordinates, if those reach so far."""
    if area is None or crs is None:
        return None
    box = Transformer.from_crs(4326, crs, always_xy=True).transform_bounds(*area.bounds)
    return box if np.isfinite(box).all() and box[0] < box[2] else None


def _frame(batch: pa.RecordBatch, geometry: str, crs: Any, ids: np.ndarray) -> geopandas.GeoDataFrame:
    lines = shapely.from_wkb(batch[geometry].to_numpy(zero_copy_only=False), on_invalid="ignore")
    table = batch.drop_columns(geometry).to_pandas(ignore_metadata=True).rename(columns=str.lower)
    table = table.loc[:, ~table.columns.duplicated()].set_axis(ids)
    return geopandas.GeoDataFrame(table, geometry=lines, crs=crs)


def _lines(frame: geopandas.GeoDataFrame) -> geopandas.GeoDataFrame:
    """Single lines, in degrees."""
    frame = frame.explode()
    frame = frame[(frame.geom_type == "LineString") & ~frame.is_empty]
    frame = frame.to_crs(4326) if frame.crs else frame
    if len(frame) and not (np.abs(frame.total_bounds) <= [180, 90, 180, 90]).all():
        raise TrajFlowError(
            "Its lines are not in longitude and latitude, and declare no coordinate system or a wrong one."
        )
    return frame


def _kept(frame: geopandas.GeoDataFrame, from_osm: bool, area: Area | None, rails_only: bool) -> pd.DataFrame:
    """The columns of Ways, `off_grade` and `geometry`, of the lines that someone may use in the area."""
    lines, table = frame.geometry.force_2d().to_numpy(), tags_of(frame, from_osm)
    profiles = (table["forward"] | table["backward"]).to_numpy(np.int64)
    kept = (profiles >> RAIL & 1 if rails_only else profiles) > 0
    if area and len(lines):
        lon, lat = shapely.get_coordinates(lines).T
        paths = Paths(earth.to_plane(lat, lon), offsets_of(shapely.get_num_coordinates(lines)))
        kept &= np.where(_is_of(table, MAIN_CLASSES), area.meets(paths, True), area.meets(paths, False))
    way_id = frame.index.to_numpy(np.int64)
    if column := next((name for name in ID_COLUMNS if name in frame), None):
        given = (
            frame[column].astype("str").str.extract(r"(\d{1,18})")[0].astype("Int64")
        )  # "way/12", "[12, 13]"
        way_id = np.where(given.isna(), way_id, given.to_numpy(np.int64, na_value=0))
    name = frame["name"].astype("str").array if "name" in frame else None
    return table.assign(way_id=way_id, name=name, geometry=lines)[kept]


def _is_of(table: pd.DataFrame, classes: Iterable[str]) -> np.ndarray:
    return np.isin(table["road_class"].to_numpy(), [CLASS_NAMES.index(name) for name in classes])


def _without_twins(table: pd.DataFrame) -> pd.DataFrame:
    """OSMnx, like other exports of a directed graph, draws a two-way street once in each direction."""
    shape = shapely.to_wkb(shapely.normalize(table["geometry"].to_numpy()))
    is_twin = table[["road_class", "forward", "backward"]].assign(shape=shape).duplicated()
    return table[~(is_twin & (table["forward"] == table["backward"]))].reset_index(drop=True)
