"""Every source's fixes in batches."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..data import limits
from ..data.trips import Trips, merged_notes
from ..errors import TrajFlowError
from . import batches
from .exports.marks import notes_in
from .merging import FEWEST_MERGED, joined, merged_fixes
from .metadata import KEY, Metadata
from .options import ReadingOptions
from .parsing.columns import NoFixesError, listed
from .parsing.fixes import fixes_of
from .parsing.table import Chunks, Table
from .sources import formats, geolife, small_files
from .sources.choosing import SMALL_TEXT, Group, choose
from .sources.encoding import OTHER_ENCODING, encoding_of, is_code_page
from .sources.folders import File, partition_values, shared_folder
from .sources.objects import read_object
from .sources.unpacking import blaming, unpacked
from .summary import Summary


@dataclass
class Piece:
    """Some fixes of one source, or all those of several small files, which `file` then numbers from 0."""

    fixes: pd.DataFrame
    metadata: list[Metadata | None] = field(default_factory=lambda: [None])  # of each source that starts here


def gather(
    source: Any, options: ReadingOptions, summary: Summary, metadata: list[Metadata | None]
) -> Iterator[pd.DataFrame]:
    """The fixes of all sources, with the `file` that each came from. Each source's metadata is appended."""
    frames: list[pd.DataFrame] = []
    size = first = 0
    for piece in _pieces(source, options, summary):
        first = len(metadata) if piece.metadata else first
        metadata += piece.metadata
        frames.append(piece.fixes.assign(file=piece.fixes.get("file", 0) + np.int32(first)))
        size += len(piece.fixes)
        if size >= limits.BATCH_FIXES / 10:  # only small pieces are worth joining
            yield joined(frames)
            frames, size = [], 0
    if not metadata:
        raise TrajFlowError("No files were given.")
    if frames:
        yield joined(frames)


def _pieces(source: Any, options: ReadingOptions, summary: Summary) -> Iterator[Piece]:
    items = list(source) if isinstance(source, list | tuple) else [source]
    given = (Path(item).expanduser() for item in items if isinstance(item, str | os.PathLike))
    if paths := list({path.resolve(): path for path in given}.values()):
        root = shared_folder(paths)
        for are_texts, run in groupby(paths, _is_text_file):
            if are_texts:  # as a shell's logs/*.csv gives, perhaps by the thousand
                files = [File(path, str(path), asked_for=True) for path in run]
                yield from _FileReader(root, options, summary).read_files(files)
            else:
                for path in run:
                    yield from _FileReader(root, options, summary).read_path(path)
    for item in items:
        if isinstance(item, Trips):
            yield from _parsed(_as_chunks(item), ReadingOptions(), summary)
        elif not isinstance(item, str | os.PathLike):
            with blaming(type(item).__name__):
                yield from _parsed(_sliced(read_object(item, options.source_timezone)), options, summary)


def _is_text_file(path: Path) -> bool:
    return path.suffix.lower() in formats.ENDINGS["text"] and path.is_file()


def _as_chunks(trips: Trips) -> Chunks:
    metadata = Metadata.of(trips)
    return Chunks(
        lambda: (Table(batch.to_pandas(), metadata=metadata) for batch in batches.batches_of(trips))
    )


def _sliced(table: Table) -> Chunks:
    starts = range(0, len(table.rows) or 1, limits.BATCH_FIXES)
    return Chunks(
        lambda: (replace(table, rows=table.rows.iloc[at : at + limits.BATCH_FIXES]) for at in starts)
    )


def _parsed(tables: Chunks, options: ReadingOptions, summary: Summary) -> Iterable[Piece]:
    for number, fixes in enumerate(fixes_of(tables, options, summary)):
        yield Piece(fixes, [] if number else [tables.first.metadata or _marks_of(tables)])


def _marks_of(tables: Chunks) -> Metadata | None:
    """From every row, since real trips may have been added below generated ones."""
    if KEY not in tables.first.rows:
        return None
    return Metadata("", merged_notes([notes_in(table.rows) for table in tables if len(table.rows)]))


class _FileReader:
    """Files with no fixes are passed over and named if they were found in a folder or an archive."""

    def __init__(self, root: tuple[str, ...], options: ReadingOptions, summary: Summary) -> None:
        self._root, self._options, self._summary = root, options, summary
        self._passed: dict[str, NoFixesError | None] = {}

    def read_path(self, path: Path) -> Iterator[Piece]:
        found = False
        with unpacked(path) as files:
            for piece in self.read_files(files):
                found = True
                yield piece
        if not found:
            nothing = TrajFlowError(f"{path}: This holds no file ending in {', '.join(formats.FORMATS)}.")
            raise next(filter(None, self._passed.values()), nothing)
        if names := [Path(name).name for name in sorted(self._passed)]:
            self._summary.remark(f"Files with no fixes found, passed over: {listed(names)}.")

    def read_files(self, files: list[File]) -> Iterator[Piece]:
        groups, passed = choose(files, self._options.exclude)
        self._passed = dict.fromkeys(file.name for file in passed)
        for group in groups:
            is_many = group.form == SMALL_TEXT and len(group.files) >= FEWEST_MERGED
            yield from self._read_merged(group.files) if is_many else self._read_group(group)

    def _read_group(self, group: Group) -> Iterator[Piece]:
        if group.form == "geolife":
            with blaming(group.files[0].name):
                yield Piece(
                    geolife.read_geolife([one.path for one in group.files], self._options, self._summary)
                )
        else:
            for file in group.files:
                yield from self._read_file(file, "text" if group.form == SMALL_TEXT else group.form)

    def _read_file(self, file: File, form: str) -> Iterator[Piece]:
        options, cures = self._options, []
        try:
            with blaming(file.name):
                if form == "text" and not options.encoding:
                    options = replace(options, encoding=encoding_of(file.path))
                    cures = [OTHER_ENCODING] * is_code_page(options.encoding)
                tables = formats.read_file(file.path, form, options)
                if not any(len(table.rows) for table in tables):
                    raise NoFixesError("There are no rows of data.")
                yield from _parsed(_with_columns(tables, self._partition(file)), self._options, self._summary)
                self._note_encoding(options.encoding)
        except NoFixesError as error:
            # A new error has no traceback, which would keep the file's rows in memory.
            self._passed[file.name] = reason = NoFixesError(error.text, *error.options, *cures)
            if file.asked_for:
                raise reason from None

    def _note_encoding(self, encoding: str | None) -> None:
        if not self._options.encoding and is_code_page(encoding):
            self._summary.remark(f"Text was read as {encoding}, which is a guess.", OTHER_ENCODING)

    def _read_merged(self, files: list[File]) -> Iterator[Piece]:
        def read_alone(number: int) -> Iterator[pd.DataFrame]:
            for piece in self._read_file(files[number], "text"):
                if piece.metadata:
                    metadata[number] = piece.metadata[0]
                yield piece.fixes.assign(file=number)

        metadata: dict[int, Metadata | None] = {}
        given = ((file.path, self._partition(file)) for file in files)
        groups, others = small_files.grouped(
            given, formats.header_test(self._options), self._options.encoding
        )
        frames = [fixes for number in others for fixes in read_alone(number)]
        for group in groups:
            self._note_encoding(group[0].encoding)
            frames += merged_fixes(group, self._options, self._summary, read_alone)
        if frames:
            fixes = joined(frames).sort_values("file", kind="stable", ignore_index=True)
            read = [number for number, file in enumerate(files) if file.name not in self._passed]
            yield Piece(
                fixes.assign(file=np.searchsorted(read, fixes["file"]).astype(np.int32)),
                [metadata.get(number) for number in read],
            )

    def _partition(self, file: File) -> dict[str, str | None]:
        return partition_values(file.name, self._root)


def _with_columns(tables: Chunks, values: dict[str, str | None]) -> Chunks:
    """With a column for each value, unless the table has one of that name."""

    def extended(table: Table) -> Table:
        new = {name: value for name, value in values.items() if name not in table.rows}
        return replace(table, rows=table.rows.assign(**new).astype(dict.fromkeys(new, "str")))

    return Chunks(lambda: map(extended, tables)) if values else tables
