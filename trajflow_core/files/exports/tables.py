"""Trips as tables: a row per fix in Parquet and CSV, a line per trip in GeoParquet and GeoPackage."""

import base64
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from ...data.trips import Trips, local_times
from ...runtime.ragged import row_of
from ..batches import Stream, behind
from ..metadata import KEY, Metadata
from .text import csv_cells, csv_lines, iso_times, joined, per_trip, write_text


def write_parquet(trips: Stream, path: Path) -> None:
    def rows(batch: Trips) -> pa.Table:
        labels = pa.Table.from_pandas(batch.table, preserve_index=False).combine_chunks()
        coded = [
            column.dictionary_encode() if pa.types.is_large_string(column.type) else column
            for column in labels.columns
        ]
        fixes = pa.table(coded, labels.column_names).take(row_of(batch.offsets))
        times = pa.array(local_times(batch.time, batch.timezone))
        return pa.table([*fixes.columns, times, batch.lat, batch.lon], [*batch.table, "time", "lat", "lon"])

    _save_parquet(trips, path, rows)


def write_csv(trips: Stream, path: Path) -> None:
    def rows(batch: Trips) -> pa.Array:
        labels = csv_lines(*(csv_cells(batch.table[name]) for name in batch.table.columns))
        return csv_lines(
            labels.take(row_of(batch.offsets)), iso_times(batch.time, batch.timezone), batch.lat, batch.lon
        )

    write_text(trips, path, ",".join([*trips.first.table.columns, "time", "lat", "lon"]), rows)


def write_geoparquet(trips: Stream, path: Path) -> None:
    def rows(batch: Trips) -> pa.Table:
        lines = pa.Table.from_pandas(batch.to_geopandas().to_wkb(), preserve_index=False)
        return lines.append_column(
            "times", pa.LargeListArray.from_arrays(batch.offsets, np.round(batch.time, 6))
        )

    geometry = {"encoding": "WKB", "geometry_types": ["LineString"]}  # no CRS means longitude, latitude
    geo = {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": geometry}}
    _save_parquet(trips, path, rows, geo=json.dumps(geo))


def write_geopackage(trips: Stream, path: Path) -> None:
    about = {KEY: Metadata.text_of(trips.first)}
    for number, batch in enumerate(trips.batches()):
        lines = batch.to_geopandas()
        for name in ("started_at", "finished_at"):
            lines[name] = lines[name].dt.tz_convert("UTC")  # as the standard demands
        lines["times"] = joined("[", per_trip(batch, joined(np.round(batch.time, 6))), "]").to_pandas().array
        lines.to_file(path, driver="GPKG", layer="trips", layer_metadata=about, mode="a" if number else "w")


def _save_parquet(trips: Stream, path: Path, rows: Callable[[Trips], pa.Table], **metadata: str) -> None:
    """Text may come as dictionaries, which are far quicker to write. Readers are told that it is plain."""
    schema = rows(trips.first.take([0])).schema
    metadata[KEY] = Metadata.text_of(trips.first)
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
            use_dictionary=list(trips.first.table.columns),
            column_encoding={"time": "DELTA_BINARY_PACKED"},
        ) as writer,
    ):
        writer.add_key_value_metadata(
            {**metadata, "ARROW:schema": base64.b64encode(plain.serialize()).decode()}
        )
        behind(lambda batch: writer.write_table(rows(batch)), trips.batches())
