"""Trips as tables: a row per fix in Parquet and CSV, a line per trip in GeoParquet and GeoPackage."""

import base64
import json
import operator
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from ...data.trips import Trips, local_times
from ...runtime.parallel import mapped
from ...runtime.ragged import row_of
from ..batches import peek
from ..metadata import KEY
from .marks import mark_columns
from .text import csv_cells, csv_lines, iso_times, joined, per_trip, write_text


def write_parquet(batches: Iterator[Trips], path: Path, metadata: str) -> None:
    def rows(batch: Trips) -> pa.Table:
        labels = pa.Table.from_pandas(batch.table, preserve_index=False).combine_chunks()
        coded = [
            column.dictionary_encode() if pa.types.is_large_string(column.type) else column
            for column in labels.columns
        ]
        fixes = pa.table(coded, labels.column_names).take(row_of(batch.offsets))
        times = pa.array(local_times(batch.time, batch.timezone))
        return pa.table([*fixes.columns, times, batch.lat, batch.lon], [*batch.table, "time", "lat", "lon"])

    _save_parquet(batches, path, rows, {KEY: metadata})


def write_csv(batches: Iterator[Trips], path: Path, metadata: str) -> None:
    first, batches = peek(batches)
    marks = mark_columns(first.notes)

    def rows(batch: Trips) -> pa.Array:
        labels = csv_lines(*(csv_cells(batch.table[name]) for name in batch.table.columns))
        times = iso_times(batch.time, batch.timezone)
        return csv_lines(labels.take(row_of(batch.offsets)), times, batch.lat, batch.lon, *marks.values())

    write_text(batches, path, ",".join([*first.table.columns, "time", "lat", "lon", *marks]), rows)


def write_geoparquet(batches: Iterator[Trips], path: Path, metadata: str) -> None:
    def rows(batch: Trips) -> pa.Table:
        lines = pa.Table.from_pandas(batch.to_geopandas().to_wkb(), preserve_index=False)
        return lines.append_column(
            "times", pa.LargeListArray.from_arrays(batch.offsets, np.round(batch.time, 6))
        )

    _save_parquet(batches, path, rows, {KEY: metadata, "geo": json.dumps(geo_metadata("LineString"))})


def geo_metadata(geometry_type: str) -> dict[str, Any]:
    geometry = {"encoding": "WKB", "geometry_types": [geometry_type]}  # no CRS means longitude, latitude
    return {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": geometry}}


def write_geopackage(batches: Iterator[Trips], path: Path, metadata: str) -> None:
    for batch in batches:
        lines = batch.to_geopandas()
        for name in ("started_at", "finished_at"):
            lines[name] = lines[name].dt.tz_convert("UTC")  # as the standard demands
        lines["times"] = joined("[", per_trip(batch, joined(np.round(batch.time, 6))), "]").to_pandas().array
        to_geopackage(lines, path, "trips", metadata)
    check_geopackage(path)


def to_geopackage(rows: Any, path: Path, layer: str, metadata: str) -> None:
    """Add the rows of a GeoDataFrame."""
    from pyogrio.errors import DataLayerError, DataSourceError

    try:
        rows.to_file(
            path, "GPKG", layer=layer, layer_metadata={KEY: metadata}, mode="a" if path.exists() else "w"
        )
    except (DataLayerError, DataSourceError) as error:
        cause = str(error).rpartition("failed: ")[2]  # without the SQL that GDAL quotes
        raise OSError(f"GDAL says {cause!r}. The disk may be full") from error


def check_geopackage(path: Path) -> None:
    """GDAL builds the index as it closes the file, and reports no failure of that."""
    import pyogrio

    if not pyogrio.read_info(path)["capabilities"]["fast_spatial_filter"]:
        raise OSError("Its spatial index could not be stored. The disk may be full")


def _save_parquet(
    batches: Iterator[Trips], path: Path, rows: Callable[[Trips], pa.Table], metadata: dict[str, str]
) -> None:
    """Text may come as dictionaries, which are far quicker to write. Readers are told that it is plain."""
    first, batches = peek(batches)
    schema = rows(first.take([0])).schema
    plain = pa.schema(
        [
            (field.name, field.type.value_type if pa.types.is_dictionary(field.type) else field.type)
            for field in schema
        ],
        metadata,
    )
    with (
        path.open("wb") as file,
        pyarrow.parquet.ParquetWriter(
            file,
            schema,
            compression="zstd",
            store_schema=False,
            use_dictionary=list(first.table.columns),
            column_encoding={"time": "DELTA_BINARY_PACKED"},
        ) as writer,
    ):
        writer.add_key_value_metadata(
            {**metadata, "ARROW:schema": base64.b64encode(plain.serialize()).decode()}
        )
        for table in mapped(operator.call, batches, rows, most_threads=2):
            writer.write_table(table)
