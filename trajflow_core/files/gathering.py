"""Every source's fixes in batches."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from pandas.api.types import union_categoricals

from ..data import limits
from ..data.trips import Trips
from ..errors import TrajFlowError
from . import batches
from .metadata import KEY, Metadata
from .parsing.columns import NoFixesError, is_fix_header, listed
from .parsing.fixes import fixes_of
from .parsing.labelling import LABELS
from .parsing.table import Chunks, Table
from .settings import Settings
from .sources import geolife, layers, tracks
from .sources.delimited import read_delimited
from .sources.unpacking import File, blaming, unpacked
from .summary import Summary


def _read_text(path: Path, settings: Settings) -> Chunks:
    return read_delimited(path, lambda names: is_fix_header(names, settings.columns), settings.encoding)


PARQUET = (".parquet", ".geoparquet", ".pq")
READERS: dict[str, Callable[[Path, Settings], Chunks | Table]] = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], _read_text),
    **dict.fromkeys(PARQUET, lambda path, _: layers.read_parquet(path)),
    **dict.fromkeys([".gpkg", ".shp"], lambda path, settings: layers.read_layer(path, settings.layer)),
    **dict.fromkeys(
        [".geojson", ".json", ".mfjson"], lambda path, settings: tracks.read_geojson(path, settings.encoding)
    ),
    ".gpx": lambda path, settings: tracks.read_gpx(path, settings.encoding),
    ".kml": lambda path, settings: tracks.read_kml(path, settings.encoding),
}
OTHER_TEXT = ("", ".dat", ".log", ".tab")  # read only when asked for by name


@dataclass
class Piece:
    """Some of one source's fixes."""

    fixes: pd.DataFrame
    opens: bool = True  # whether they are its first
    metadata: Metadata | None = None


def gather(
    source: Any, settings: Settings, summary: Summary, metadata: list[Metadata | None]
) -> Iterator[pd.DataFrame]:
    """The fixes of all sources, with the `file` that each came from. Each source's metadata is appended."""
    frames: list[pd.DataFrame] = []
    size = 0
    for piece in _pieces(source, settings, summary):
        if piece.opens:
            metadata.append(piece.metadata)
        frames.append(piece.fixes.assign(file=np.int32(len(metadata) - 1)))
        if (
            size := size + len(piece.fixes)
        ) >= limits.BATCH_FIXES / 10:  # only small pieces are worth joining
            yield _joined(frames)
            frames, size = [], 0
    if not metadata:
        raise TrajFlowError("No files were given.")
    if frames:
        yield _joined(frames)


def metadata_of(path: Path) -> Metadata | None:
    """What shows a file to be the product's own. Parquet tells at once; other formats are read whole."""
    suffix = path.suffix.lower()
    try:
        with blaming(path):
            if suffix in PARQUET:
                stored = pyarrow.parquet.read_metadata(pa.OSFile(str(path))).metadata or {}
                return Metadata.parse(stored.get(KEY.encode()))
            content = READERS[suffix](path, Settings())
            return (content if isinstance(content, Table) else content.first).metadata
    except TrajFlowError:
        return None


def _pieces(source: Any, settings: Settings, summary: Summary) -> Iterator[Piece]:
    items = list(source) if isinstance(source, list | tuple) else [source]
    paths = {Path(item).expanduser().resolve(): item for item in items if isinstance(item, str | os.PathLike)}
    for path in paths.values():
        yield from _read_path(Path(path).expanduser(), settings, summary)
    for item in items:
        if isinstance(item, Trips):
            yield from _parsed(_as_chunks(item), Settings(), summary)
        elif not isinstance(item, str | os.PathLike):
            with blaming(type(item).__name__):
                yield from _parsed(_sliced(layers.read_object(item)), settings, summary)


def _as_chunks(trips: Trips) -> Chunks:
    metadata = Metadata(trips.timezone, trips.notes)
    return Chunks(
        lambda: (Table(batch.to_pandas(), metadata=metadata) for batch in batches.batches_of(trips))
    )


def _sliced(table: Table) -> Chunks:
    starts = range(0, len(table.rows) or 1, limits.BATCH_FIXES)
    return Chunks(
        lambda: (replace(table, rows=table.rows.iloc[at : at + limits.BATCH_FIXES]) for at in starts)
    )


def _parsed(tables: Chunks, settings: Settings, summary: Summary) -> Iterable[Piece]:
    for number, fixes in enumerate(fixes_of(tables, settings, summary)):
        yield Piece(fixes, not number, tables.first.metadata)


def _read_path(path: Path, settings: Settings, summary: Summary) -> Iterator[Piece]:
    """In a folder or an archive, files that hold no fixes are passed over and named."""
    passed: dict[str, NoFixesError | None] = {}
    found = False
    with unpacked(path) as files:
        people = {geolife.person_of(file.path) for file in files}
        for _, group in groupby(files, lambda file: geolife.person_of(file.path) or file.path):
            file, *more = group
            if file.path.name == "labels.txt" and file.path.absolute().parent in people:
                continue
            if settings.exclude and not file.asked_for and file.path.resolve() == settings.exclude.resolve():
                continue
            if not file.asked_for and file.path.suffix.lower() not in (*READERS, ".plt"):
                passed[file.name] = None
                continue
            try:
                with blaming(file.name):
                    yield from _read_file(file, more, settings, summary)
            except NoFixesError as error:
                passed[file.name] = error
            else:
                found = True
    if not found:
        nothing = TrajFlowError(f"{path}: This holds no file ending in {', '.join(READERS)} or .plt.")
        raise next(filter(None, passed.values()), nothing)
    if passed:
        summary.remark(
            f"Files with no fixes found, passed over: {listed([Path(name).name for name in passed])}."
        )


def _read_file(file: File, more: list[File], settings: Settings, summary: Summary) -> Iterable[Piece]:
    suffix = file.path.suffix.lower()
    if suffix == ".plt":
        return [Piece(geolife.read_geolife([one.path for one in (file, *more)], settings, summary))]
    if suffix not in READERS and suffix not in OTHER_TEXT:
        raise TrajFlowError(f"Cannot read {suffix} files. Save it as one of: {', '.join(READERS)}.")
    if file.path.stat().st_size == 0:
        raise NoFixesError("The file is empty.")
    content = READERS.get(suffix, _read_text)(file.path, settings)
    tables = Chunks.of(content) if isinstance(content, Table) else content
    if not any(len(table.rows) for table in tables):
        raise NoFixesError("There are no rows below the header.")
    return _parsed(tables, settings, summary)


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    if len(frames) == 1:
        return frames[0]
    joined = pd.concat(
        [frame.drop(columns=list(LABELS), errors="ignore") for frame in frames], ignore_index=True
    )
    for name in LABELS:
        if any(name in frame for frame in frames):
            joined[name] = union_categoricals(
                [frame[name] if name in frame else _missing(frame) for frame in frames]
            )
    return joined


def _missing(frame: pd.DataFrame) -> pd.Categorical:
    return pd.Categorical.from_codes(np.full(len(frame), -1, np.int8), pd.Index([], dtype="str"))
