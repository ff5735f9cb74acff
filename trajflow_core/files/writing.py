"""Trips to a file, in the format that its name or the user asks for."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ..data.trips import Trips
from ..errors import TrajFlowError
from ..runtime.atomic import replacing
from .batches import Stream
from .demand import mesh
from .demand import zones as polygons
from .exports import od, sumo, tables, tracks

WRITERS: dict[str, Callable[[Stream, Path], None]] = {
    "parquet": tables.write_parquet,
    "csv": tables.write_csv,
    "geoparquet": tables.write_geoparquet,
    "gpkg": tables.write_geopackage,
    "geojson": tracks.write_geojson,
    "mfjson": tracks.write_mfjson,
    "gpx": tracks.write_gpx,
    "sumo": sumo.write_sumo,
}
READ_BACK = set(WRITERS.values()) - {sumo.write_sumo}  # as trips, which their ids tell apart
FORMATS = (*WRITERS, "od")
ENDINGS = {  # the longer of two that overlap comes first
    ".geo.parquet": "geoparquet",
    ".geoparquet": "geoparquet",
    ".parquet": "parquet",
    ".od.csv": "od",
    ".csv": "csv",
    ".csv.gz": "csv",
    ".gpkg": "gpkg",
    ".geojson": "geojson",
    ".mf.json": "mfjson",
    ".mfjson": "mfjson",
    ".json": "geojson",
    ".gpx": "gpx",
    ".xml": "sumo",
}


def write_trips(
    trips: Trips | Iterable[Trips],
    path: str | Path,
    format: str | None = None,
    zones: str | Path | None = None,
    mesh_level: int = 3,
    period: float = 1,
) -> None:
    """Write the whole file or nothing, from trips or from batches as they come.

    `zones`, `mesh_level` and `period` (hours) shape an OD table.
    """
    write = _writer(Path(path), format, zones, mesh_level, period)
    batches = _alike(filter(len, [trips] if isinstance(trips, Trips) else trips))
    if write in READ_BACK:
        batches = _distinct(batches)
    if (first := next(batches, None)) is None:
        raise TrajFlowError("There are no trips to write.")
    with replacing(path) as scratch:
        write(Stream(first, batches), scratch)


def check_output(
    path: str | Path,
    format: str | None = None,
    zones: str | Path | None = None,
    mesh_level: int = 3,
    period: float = 1,
) -> None:
    """Raise now what `write_trips` would raise about these arguments after the work is done."""
    _writer(Path(path), format, zones, mesh_level, period)


def _alike(batches: Iterable[Trips]) -> Iterator[Trips]:
    """A file has one header, so a batch that differs from the first would be mislabelled."""
    first: dict[str, object] = {}
    for batch in batches:
        columns = [f"{name} ({kind})" for name, kind in batch.table.dtypes.items()]
        for name, value in {"columns": columns, "time zone": batch.timezone, "notes": batch.notes}.items():
            if value != first.setdefault(name, value):
                raise TrajFlowError(
                    f"The batches of one file must have the same {name}, not {first[name]} and then {value}. "
                    "Write them to separate files."
                )
        yield batch


def _distinct(batches: Iterable[Trips]) -> Iterator[Trips]:
    """Ids are compared after the last batch, by hashes of 64 bits."""
    hashes: list[np.ndarray] = [np.zeros(0, np.uint64)]
    for batch in batches:
        ids = batch.table["trip_id"]
        hashes.append(pd.util.hash_pandas_object(ids, index=False, categorize=False).to_numpy())
        yield batch
    if repeats := np.count_nonzero(np.diff(np.sort(np.concatenate(hashes))) == 0):
        raise TrajFlowError(
            f"A trip id is used again by {repeats:,} of these trips, which would read back joined to others. "
            "Give each its own id, or write them to separate files."
        )


def _writer(
    path: Path, format: str | None, zones: str | Path | None, mesh_level: int, period: float
) -> Callable[[Stream, Path], None]:
    if path.is_dir():
        raise TrajFlowError(f"{path} is a folder. Name a file, such as {path / 'trips.parquet'}.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise TrajFlowError(f"Cannot write {path}: {folder} is not a folder that you can write to.")
    implied = (name for ending, name in ENDINGS.items() if f".{path.name.lower()}".endswith(ending))
    format = (format or next(implied, "")).lower().replace("-", "")
    if format in WRITERS:
        return WRITERS[format]
    if format != "od":
        problem = (
            f"Unknown format {format!r}" if format else f"The name {path.name} does not say which format"
        )
        raise TrajFlowError(
            f"{problem}. End it in {', '.join(ENDINGS)}, or give --format: {', '.join(FORMATS)}."
        )
    if not 1 / 60 <= period <= 24:
        raise TrajFlowError("--period is in hours, from a minute to 24.")
    if mesh_level not in mesh.LEVELS:
        raise TrajFlowError("--mesh-level is from 1 (80 km) to 6 (125 m).")
    if zones is None:
        return partial(od.write_od, zone_at=partial(mesh.codes_at, level=mesh_level), period=period)
    return partial(od.write_od, zone_at=partial(polygons.names_at, polygons.read_zones(zones)), period=period)
