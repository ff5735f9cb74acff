"""Typed tables: Parquet and GeoParquet, GeoPackage and Shapefile."""

import base64
import json
from collections.abc import Iterator
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ...data import limits
from ...errors import Option, TrajFlowError
from ...runtime.parallel import prefetched
from ..metadata import KEY, Metadata
from ..parsing.columns import FIX_ROLES, NoFixesError, find, listed
from ..parsing.labelling import LABELS
from ..parsing.table import Chunks, Table
from .encoding import BLOCK_BYTES, codec_named, guess_encoding
from .headers import IsHeader
from .nested import flattened

TEXT = (pa.string(), pa.large_string())
SIGNATURES = {".gpkg": b"SQLite format 3", ".shp": b"\0\0\x27\x0a"}
NO_CODE_PAGE = (0, 0x57)  # in a DBF header: none, and "whichever Windows is set to"


def read_parquet(path: Path, is_header: IsHeader = lambda _: False, layer: str | None = None) -> Chunks:
    """`is_header` and `layer` pick a nested list to read in place of the rows: see `flattened`."""
    about = pyarrow.parquet.read_metadata(pa.OSFile(str(path)))
    if about.num_rows * about.num_columns * 8 > limits.UNPACKED_BYTES:
        raise TrajFlowError(f"This unpacks to more than the limit of {limits.UNPACKED_BYTES // 2**30} GB.")
    schema = about.schema.to_arrow_schema()
    stored = about.metadata or {}
    geo = json.loads(stored[b"geo"]) if b"geo" in stored else None
    shape = geo["columns"][geo["primary_column"]] if geo else {}
    is_native = bool(geo) and shape["encoding"] != "WKB"
    metadata, in_utc = Metadata.parse(stored.get(KEY.encode())), _int96_in_utc(about)
    # Labels repeat from fix to fix, so they stay dictionary-encoded.
    labels = [name for role, name in find(schema.names, FIX_ROLES).items() if role in LABELS]
    encoded = [field.name for field in schema if field.name in labels and field.type in TEXT]
    size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    batch_rows = min(limits.BATCH_FIXES, limits.BATCH_BYTES * about.num_rows // (size + 1) + 1)

    def table_of(content: pa.Table | pa.RecordBatch, batch: int | None = None) -> Table:
        rows = rows_of(content if geo else flattened(pa.table(content), is_header, layer, batch))
        for name in rows.select_dtypes("datetime").columns:
            if name.rpartition(".")[2] in in_utc:
                rows[name] = rows[name].dt.tz_localize("UTC")
        if geo:
            rows["geometry"] = rows.pop(geo["primary_column"])
        return Table(rows, crs=shape.get("crs", "OGC:CRS84") if geo else None, metadata=metadata)

    def read() -> Iterator[Table]:
        with pyarrow.parquet.ParquetFile(
            pa.OSFile(str(path)),
            read_dictionary=encoded,
            pre_buffer=False,
            buffer_size=2**20,
            coerce_int96_timestamp_unit="us",  # in nanoseconds, a year 9999 would wrap round
        ) as file:
            if is_native:
                import geopandas

                table = table_of(file.read())
                table.rows["geometry"] = geopandas.read_parquet(path).geometry.array
                yield table
            elif about.num_rows <= batch_rows:
                yield table_of(file.read())
            else:
                yield from map(table_of, prefetched(file.iter_batches(batch_rows)), count())

    return Chunks(read)


def _int96_in_utc(about: pyarrow.parquet.FileMetaData) -> set[str]:
    """Spark and Hive write instants as INT96, which has no place to say so. Impala writes wall clocks."""
    columns = map(about.schema.column, range(about.num_columns))
    names = {column.path.rpartition(".")[2] for column in columns if column.physical_type == "INT96"}
    stored = about.metadata or {}
    if names and b"ARROW:schema" in stored and not any(b".spark." in key for key in stored):
        written = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(stored[b"ARROW:schema"])))
        names -= {field.name for field in written if pa.types.is_timestamp(field.type) and not field.type.tz}
    return set() if (about.created_by or "").startswith("impala") else names


def read_layer(path: Path, layer: str | None = None, encoding: str | None = None) -> Table:
    import pyogrio

    # GDAL goes by content, and some content would have it open other files or addresses.
    with path.open("rb") as file:
        if not file.read(16).startswith(SIGNATURES[path.suffix.lower()]):
            raise TrajFlowError(f"This is not a {path.suffix.lower()} file.")
    layers = [name for name, geometry in pyogrio.list_layers(path) if geometry]
    if not layers:
        raise NoFixesError("This has no layer with shapes.")
    if layer not in layers and (layer or len(layers) > 1):
        problem = f"There is no layer {layer!r}" if layer else "This has several layers"
        choices = (Option("layer", name) for name in layers[:5])
        raise TrajFlowError(f"{problem}. The layers are: {listed(layers)}.", *choices)
    layer = layer or layers[0]
    encoding = _dbf_encoding(path, encoding) if path.suffix.lower() == ".shp" else None
    about, table = pyogrio.read_arrow(path, layer=layer, encoding=encoding)
    rows = rows_of(table)
    rows["geometry"] = rows.pop(about["geometry_name"] or "wkb_geometry")
    stored = pyogrio.read_info(path, layer=layer, encoding=encoding)["layer_metadata"] or {}
    crs = None if "Undefined" in (about["crs"] or "") else about["crs"]
    return Table(rows, crs=crs, metadata=Metadata.parse(stored.get(KEY)))


def _dbf_encoding(path: Path, chosen: str | None) -> str | None:
    """Of a Shapefile's attributes; None where it declares one, which GDAL then uses."""
    if chosen:
        return codec_named(chosen).replace("_", "-")
    beside = {other.suffix.lower(): other for other in path.parent.iterdir() if other.stem == path.stem}
    if ".cpg" in beside or ".dbf" not in beside:
        return None
    with beside[".dbf"].open("rb") as file:
        header = file.read(32)
        if header[29] not in NO_CODE_PAGE:
            return None
        fields = file.read(int.from_bytes(header[8:10], "little") - 32)
        names = b" ".join(fields[at : at + 11] for at in range(0, len(fields), 32))
        whole_records = BLOCK_BYTES - BLOCK_BYTES % (int.from_bytes(header[10:12], "little") or 1)
        return guess_encoding(chain([names], iter(partial(file.read, whole_records), b"")))


def rows_of(table: pa.Table | pa.RecordBatch) -> pd.DataFrame:
    return table.to_pandas(ignore_metadata=True, types_mapper=_exact_type, split_blocks=True)


def _exact_type(arrow_type: pa.DataType) -> Any:
    """Keeps long ids with gaps from becoming floats, and lists from becoming objects."""
    exact = pa.types.is_integer(arrow_type) or pa.types.is_nested(arrow_type)
    return pd.ArrowDtype(arrow_type) if exact else None
