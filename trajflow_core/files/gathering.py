"""Every source's fixes in one table."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from ..errors import TrajFlowError
from ..trips import Trips
from .metadata import Metadata
from .parsing.columns import NoFixesError, is_fix_header, listed
from .parsing.fixes import LABELS, fixes_of
from .parsing.table import Table
from .settings import Settings
from .sources import geolife, layers, tracks
from .sources.delimited import read_delimited
from .sources.unpacking import File, blaming, unpacked
from .summary import Summary


def _read_text(path: Path, settings: Settings) -> Table:
    return read_delimited(path, lambda names: is_fix_header(names, settings.columns), settings.encoding)


READERS: dict[str, Callable[[Path, Settings], Table]] = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], _read_text),
    **dict.fromkeys([".parquet", ".geoparquet", ".pq"], lambda path, _: layers.read_parquet(path)),
    **dict.fromkeys([".gpkg", ".shp"], lambda path, settings: layers.read_layer(path, settings.layer)),
    **dict.fromkeys(
        [".geojson", ".json", ".mfjson"], lambda path, settings: tracks.read_geojson(path, settings.encoding)
    ),
    ".gpx": lambda path, settings: tracks.read_gpx(path, settings.encoding),
    ".kml": lambda path, settings: tracks.read_kml(path, settings.encoding),
}
OTHER_TEXT = ("", ".dat", ".log", ".tab")  # read only when asked for by name


@dataclass
class Source:
    fixes: pd.DataFrame
    metadata: Metadata | None = None


def gather(source: Any, settings: Settings, summary: Summary) -> tuple[pd.DataFrame, list[Metadata | None]]:
    """The fixes of all sources, with the `file` that each came from, and each source's metadata."""
    items = list(source) if isinstance(source, list | tuple) else [source]
    paths = {Path(item).expanduser().resolve(): item for item in items if isinstance(item, str | os.PathLike)}
    sources = [
        one for path in paths.values() for one in _read_path(Path(path).expanduser(), settings, summary)
    ]
    for item in items:
        if not isinstance(item, str | os.PathLike):
            sources.append(_read_object(item, settings, summary))
    if not sources:
        raise TrajFlowError("No files were given.")
    return _joined(sources), [one.metadata for one in sources]


def _read_object(item: Any, settings: Settings, summary: Summary) -> Source:
    if isinstance(item, Trips):
        table = Table(item.to_pandas(), metadata=Metadata(item.timezone, item.notes))
        return Source(fixes_of(table, Settings(), summary), table.metadata)
    with blaming(type(item).__name__):
        return Source(fixes_of(layers.read_object(item), settings, summary))


def _read_path(path: Path, settings: Settings, summary: Summary) -> Iterator[Source]:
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
                    source = _read_file(file, more, settings, summary)
            except NoFixesError as error:
                passed[file.name] = error
            else:
                found = True
                yield source
    if not found:
        nothing = TrajFlowError(f"{path}: This holds no file ending in {', '.join(READERS)} or .plt.")
        raise next(filter(None, passed.values()), nothing)
    if passed:
        summary.remark(
            f"Files with no fixes found, passed over: {listed([Path(name).name for name in passed])}."
        )


def _read_file(file: File, more: list[File], settings: Settings, summary: Summary) -> Source:
    suffix = file.path.suffix.lower()
    if suffix == ".plt":
        return Source(geolife.read_geolife([one.path for one in (file, *more)], settings, summary))
    if suffix not in READERS and suffix not in OTHER_TEXT:
        raise TrajFlowError(f"Cannot read {suffix} files. Save it as one of: {', '.join(READERS)}.")
    if file.path.stat().st_size == 0:
        raise NoFixesError("The file is empty.")
    table = READERS.get(suffix, _read_text)(file.path, settings)
    if not len(table.rows):
        raise NoFixesError("There are no rows below the header.")
    return Source(fixes_of(table, settings, summary), table.metadata)


def _joined(sources: list[Source]) -> pd.DataFrame:
    frames = [source.fixes for source in sources]
    joined = pd.concat(
        [frame.drop(columns=list(LABELS), errors="ignore") for frame in frames], ignore_index=True
    )
    for name in LABELS:
        if any(name in frame for frame in frames):
            joined[name] = union_categoricals(
                [frame[name] if name in frame else _missing(frame) for frame in frames]
            )
    joined["file"] = np.repeat(np.arange(len(frames), dtype=np.int32), [len(frame) for frame in frames])
    return joined


def _missing(frame: pd.DataFrame) -> pd.Categorical:
    return pd.Categorical.from_codes(np.full(len(frame), -1, np.int8), pd.Index([], dtype="str"))
