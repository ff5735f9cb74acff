"""Trips to a file, in the format that its name or the user asks for."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ..data.trips import Trips
from ..errors import Advice, Option, TrajFlowError
from ..runtime.atomic import replacing
from . import overwriting
from .batches import batches_of, peek
from .demand import mesh
from .demand.zones import Zones, read_zones
from .exports import matsim, od, sumo, tables, tracks
from .metadata import Metadata

Writer = Callable[[Iterator[Trips], Path, str], list[Advice] | None]

WRITERS: dict[str, Writer] = {  # that take no options, and tell trips apart by their ids
    "parquet": tables.write_parquet,
    "csv": tables.write_csv,
    "geoparquet": tables.write_geoparquet,
    "gpkg": tables.write_geopackage,
    "geojson": tracks.write_geojson,
    "mfjson": tracks.write_mfjson,
    "gpx": tracks.write_gpx,
    "matsim": matsim.write_matsim,
}
OD_WRITERS = {"od": od.write_od, "omx": od.write_omx}
FORMATS = (*WRITERS, "sumo", *OD_WRITERS)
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
    ".omx": "omx",
    ".plans.xml": "matsim",
    ".plans.xml.gz": "matsim",
    ".xml": "sumo",
}


def write_trips(
    trips: Trips | Iterable[Trips],
    path: str | Path,
    format: str | None = None,
    zones: str | Path | Zones | None = None,
    mesh_level: int = 3,
    period: float = 1,
    *,
    keep_route: bool = False,
    encoding: str | None = None,
    overwrite: bool = False,
    sources: Sequence[str | Path] = (),
) -> list[Advice]:
    """Write the whole file or nothing, and return any warnings.

    A file that is there is replaced only if that loses nothing: it holds generated or simulated trips, or
    these same trips, or was made from these `sources`.

    Args:
        trips: trips, or batches of them, which are written as they come.
        path: the file to write. Its ending chooses the format.
        format: one of `FORMATS`, to choose it otherwise.
        zones: for an OD table, a file of polygons, or `Requests.zones`; by default a grid.
        mesh_level: of that grid, from 1 (80 km) to 6 (125 m).
        period: of an OD table, in hours.
        keep_route: have SUMO's vehicles pass the trips' own fixes.
        encoding: of the text in `zones`. Output is always UTF-8.
        overwrite: replace whatever file is there.
        sources: the files and folders that the trips were read from.

    Example:
        >>> write_trips(simulate(100), "simulated.gpkg")
        []
    """
    path = Path(path).expanduser()
    write = _writer(path, format, zones, mesh_level, period, keep_route, encoding)
    batches = _alike(_checked(trips))
    first, batches = peek(_distinct(batches) if write in WRITERS.values() else batches)
    cleared = overwrite or overwriting.check(path, sources, overwriting.is_generated(first.notes))
    metadata = Metadata.text_of(first, **overwriting.record_of(sources, path))
    with writing(path) as scratch:
        advice = write(batches, scratch, metadata)
        if not cleared:
            overwriting.check_against(path, scratch)
    return advice or []


def check_output(
    path: str | Path,
    format: str | None = None,
    zones: str | Path | Zones | None = None,
    mesh_level: int = 3,
    period: float = 1,
    *,
    keep_route: bool = False,
    encoding: str | None = None,
    overwrite: bool = False,
    sources: Sequence[str | Path] = (),
    generated: bool = False,
) -> None:
    """Raise now what `write_trips` is sure to raise about these arguments after the work is done.

    `generated` says that the trips will be generated or simulated ones.
    """
    path = Path(path).expanduser()
    _writer(path, format, zones, mesh_level, period, keep_route, encoding)
    if not overwrite:
        overwriting.check(path, sources, generated)


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """As `replacing`, with a message for what the system refuses."""
    try:
        with replacing(path) as scratch:
            yield scratch
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error).rstrip(".")
        raise TrajFlowError(f"{path} was not written: {cause}.") from error


def check_path(path: Path) -> None:
    if path.is_dir():
        raise TrajFlowError(f"{path} is a folder. Name a file, such as {path / 'trips.parquet'}.")
    if path.exists() and not path.is_file():
        raise TrajFlowError(f"{path} is a device or a pipe. Name a file.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise TrajFlowError(f"Cannot write {path}: {folder} is not a folder that you can write to.")


def format_named(path: Path, endings: Mapping[str, str]) -> str:
    """That of the first ending which the name has, or empty."""
    return next((name for ending, name in endings.items() if f".{path.name.lower()}".endswith(ending)), "")


def _checked(trips: Trips | Iterable[Trips]) -> Iterator[Trips]:
    """Batches that keep the rules of `Trips`, and are neither empty nor too large."""
    for batch in trips if isinstance(trips, Iterable) else [trips]:
        if not isinstance(batch, Trips):
            raise TrajFlowError(f"Cannot write a {type(trips).__name__}. Make trips of it with read_trips.")
        if len(batch):
            yield from batches_of(batch.checked())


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
    path: Path,
    format: str | None,
    zones: str | Path | Zones | None,
    mesh_level: int,
    period: float,
    keep_route: bool,
    encoding: str | None,
) -> Writer:
    check_path(path)
    format = (format or format_named(path, ENDINGS)).lower().replace("-", "")
    if format == "sumo":
        return partial(sumo.write_sumo, keep_route=keep_route)
    if format in WRITERS:
        return WRITERS[format]
    if format not in OD_WRITERS:
        problem = (
            f"Unknown format {format!r}" if format else f"The name {path.name} does not say which format"
        )
        raise TrajFlowError(
            f"{problem}. The endings are {', '.join(ENDINGS)}.",
            Option("format", None, f"with one of {', '.join(FORMATS)}"),
        )
    if not 1 / 60 <= period <= 24:
        raise TrajFlowError(
            f"The period must be from a minute to 24 hours, not {period} h.", Option("period")
        )
    if mesh_level not in mesh.LEVELS:
        raise TrajFlowError(
            f"The mesh level must be from 1 (80 km) to 6 (125 m), not {mesh_level}.", Option("mesh_level")
        )
    polygons = read_zones(zones, encoding=encoding) if isinstance(zones, str | Path) else zones
    return partial(OD_WRITERS[format], binning=od.Binning(polygons, mesh_level, period))
