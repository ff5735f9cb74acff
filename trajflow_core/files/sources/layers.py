"""Typed tables: Parquet and GeoParquet, GeoPackage, Shapefile, and data frames."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ...data import limits
from ...errors import TrajFlowError
from ...runtime.parallel import prefetched
from ..metadata import KEY, Metadata
from ..parsing.columns import FIX_ROLES, NoFixesError, find, listed
from ..parsing.labelling import LABELS
from ..parsing.table import Chunks, Table

TEXT = (pa.string(), pa.large_string())
SIGNATURES = {".gpkg": b"SQLite format 3", ".shp": b"\0\0\x27\x0a"}


def read_parquet(path: Path) -> Chunks:
    about = pyarrow.parquet.read_metadata(pa.OSFile(str(path)))
    if about.num_rows * about.num_columns * 8 > limits.UNPACKED_BYTES:
        raise TrajFlowError(f"This unpacks to more than the limit of {limits.UNPACKED_BYTES // 2**30} GB.")
    schema = about.schema.to_arrow_schema()
    stored = about.metadata or {}
    geo = json.loads(stored[b"geo"]) if b"geo" in stored else None
    shape = geo["columns"][geo["primary_column"]] if geo else {}
    metadata = Metadata.parse(stored.get(KEY.encode()))
    # Labels repeat from fix to fix, so they are left as the codes that the file has for them.
    labels = [name for role, name in find(schema.names, FIX_ROLES).items() if role in LABELS]
    coded = [field.name for field in schema if field.name in labels and field.type in TEXT]
    size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    at_once = min(limits.BATCH_FIXES, limits.BATCH_BYTES * about.num_rows // (size + 1) + 1)

    def table_of(content: pa.Table | pa.RecordBatch) -> Table:
        rows = content.to_pandas(ignore_metadata=True, types_mapper=_exact_type, split_blocks=True)
        for folder in path.parent.parts:  # a partitioned data set keeps some columns in its folders' names
            name, equals, value = folder.partition("=")
            if equals and name not in rows:
                rows[name] = value
        if geo:
            rows["geometry"] = rows.pop(geo["primary_column"])
        return Table(rows, crs=shape.get("crs", "OGC:CRS84") if geo else None, metadata=metadata)

    def read() -> Iterator[Table]:
        with pyarrow.parquet.ParquetFile(
            pa.OSFile(str(path)), read_dictionary=coded, pre_buffer=False, buffer_size=2**20
        ) as file:
            if geo and shape["encoding"] != "WKB":
                import geopandas

                table = table_of(file.read())
                table.rows["geometry"] = geopandas.read_parquet(path).geometry.array
                yield table
            elif about.num_rows <= at_once:
                yield table_of(file.read())
            else:
                yield from map(table_of, prefetched(file.iter_batches(at_once)))

    return Chunks(read)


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
