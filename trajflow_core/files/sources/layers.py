"""Typed tables: Parquet and GeoParquet, GeoPackage, Shapefile, and data frames."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ...errors import TrajFlowError
from .. import limits
from ..metadata import KEY, Metadata
from ..parsing.columns import NoFixesError, listed
from ..parsing.table import Table

SIGNATURES = {".gpkg": b"SQLite format 3", ".shp": b"\0\0\x27\x0a"}


def read_parquet(path: Path) -> Table:
    with pyarrow.parquet.ParquetFile(pa.OSFile(str(path))) as file:
        if file.metadata.num_rows * file.metadata.num_columns * 8 > limits.UNPACKED_BYTES:
            raise TrajFlowError(
                f"This unpacks to more than the limit of {limits.UNPACKED_BYTES // 2**30} GB."
            )
        table = file.read()
    stored = table.schema.metadata or {}
    rows = table.to_pandas(ignore_metadata=True, types_mapper=_exact_type)
    for folder in path.parent.parts:  # a partitioned data set keeps some columns in its folders' names
        name, equals, value = folder.partition("=")
        if equals and name not in rows:
            rows[name] = value
    crs = None
    if b"geo" in stored:
        geo = json.loads(stored[b"geo"])
        rows["geometry"] = rows.pop(geo["primary_column"])
        column = geo["columns"][geo["primary_column"]]
        if column["encoding"] != "WKB":
            import geopandas

            rows["geometry"] = geopandas.read_parquet(path).geometry.array
        crs = column.get("crs", "OGC:CRS84")
    return Table(rows, crs=crs, metadata=Metadata.parse(stored.get(KEY.encode())))


def read_layer(path: Path, layer: str | None = None) -> Table:
    import pyogrio

    # GDAL goes by content, and some content would have it open other files or addresses.
    with path.open("rb") as file:
        if not file.read(16).startswith(SIGNATURES[path.suffix.lower()]):
            raise TrajFlowError(f"This is not a {path.suffix.lower()} file.")
    layers = [name for name, geometry in pyogrio.list_layers(path) if geometry]
    if layer not in layers and (layer or len(layers) != 1):
        raise TrajFlowError(f"Choose a layer with --layer. The layers are: {listed(layers)}.")
    layer = layer or layers[0]
    about, table = pyogrio.read_arrow(path, layer=layer)
    rows = table.to_pandas(ignore_metadata=True, types_mapper=_exact_type)
    rows["geometry"] = rows.pop(about["geometry_name"] or "wkb_geometry")
    stored = pyogrio.read_info(path, layer=layer)["layer_metadata"] or {}
    crs = None if "Undefined" in (about["crs"] or "") else about["crs"]
    return Table(rows, crs=crs, metadata=Metadata.parse(stored.get(KEY)))


def read_object(source: Any) -> Table:
    """A DataFrame or GeoDataFrame, which trackintel's objects are too, or movingpandas trajectories."""
    if hasattr(source, "to_point_gdf"):
        source = _points_of(getattr(source, "trajectories", [source]))
    if not isinstance(source, pd.DataFrame):
        raise TrajFlowError("This holds no trips. Give a path or a DataFrame.")
    rows = pd.DataFrame(source)
    if isinstance(rows.index, pd.DatetimeIndex) and rows.index.name is None:
        rows = rows.rename_axis("t")
    rows = rows.reset_index(allow_duplicates=True).rename(columns=str)
    rows = rows.loc[:, ~rows.columns.duplicated(keep="last")].infer_objects()
    if getattr(source, "active_geometry_name", None) is None:
        return Table(rows.drop(columns="index", errors="ignore"))
    rows["geometry"] = rows.pop(str(source.active_geometry_name))
    return Table(rows, crs=source.crs)


def _points_of(trajectories: list[Any]) -> Any:
    if not trajectories:
        raise NoFixesError("The collection holds no trajectories.")
    points = [one.to_point_gdf(return_orig_tz=True).assign(trip_id=str(one.id)) for one in trajectories]
    return pd.concat(points).rename_axis("datetime")


def _exact_type(arrow_type: pa.DataType) -> Any:
    """Keeps long ids with gaps from becoming floats, and lists from becoming objects."""
    exact = pa.types.is_integer(arrow_type) or pa.types.is_nested(arrow_type)
    return pd.ArrowDtype(arrow_type) if exact else None
