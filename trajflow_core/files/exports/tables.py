"""Trips as tables: a row per fix in Parquet and CSV, a line per trip in GeoParquet and GeoPackage."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ...ragged import row_of
from ...trips import Trips
from ..metadata import KEY, Metadata
from .text import csv_cells, csv_lines, iso_times, joined, per_trip, write_text


def write_parquet(trips: Trips, path: Path) -> None:
    _save_parquet(trips.to_pandas(), trips, path)


def write_csv(trips: Trips, path: Path) -> None:
    def rows(batch: Trips) -> pa.Array:
        labels = csv_lines(*(csv_cells(batch.table[name]) for name in batch.table.columns))
        return csv_lines(
            labels.take(row_of(batch.offsets)), iso_times(batch.time, batch.timezone), batch.lat, batch.lon
        )

    write_text(trips, path, ",".join([*trips.table.columns, "time", "lat", "lon"]), rows)


def write_geoparquet(trips: Trips, path: Path) -> None:
    lines = trips.to_geopandas().to_wkb()
    times = pa.LargeListArray.from_arrays(trips.offsets, np.round(trips.time, 6))
    geometry = {"encoding": "WKB", "geometry_types": ["LineString"]}  # no CRS means longitude, latitude
    geo = {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": geometry}}
    _save_parquet(lines, trips, path, {"times": times}, geo=json.dumps(geo))


def write_geopackage(trips: Trips, path: Path) -> None:
    lines = trips.to_geopandas()
    for name in ("started_at", "finished_at"):
        lines[name] = lines[name].dt.tz_convert("UTC")  # as the standard demands
    lines["times"] = joined("[", per_trip(trips, joined(np.round(trips.time, 6))), "]").to_pandas().array
    lines.to_file(path, driver="GPKG", layer="trips", layer_metadata={KEY: Metadata.text_of(trips)})


def _save_parquet(
    rows: pd.DataFrame, trips: Trips, path: Path, columns: dict[str, pa.Array] | None = None, **metadata: str
) -> None:
    table = pa.Table.from_pandas(rows, preserve_index=False)
    for name, column in (columns or {}).items():
        table = table.append_column(name, column)
    with path.open("wb") as file:
        table = table.replace_schema_metadata({KEY: Metadata.text_of(trips), **metadata})
        pyarrow.parquet.write_table(table, file, compression="zstd")
