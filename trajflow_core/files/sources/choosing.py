"""Which of a folder's files are read, in what format, and in what groups."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...data import limits
from . import geolife
from .folders import File
from .formats import FORMATS, UnsupportedError, format_of
from .unpacking import blaming

SMALL_TEXT = "small text"


class Group(NamedTuple):
    """One file, one GeoLife person's files, or a run of small text files."""

    form: str
    files: list[File]


def choose(files: list[File], exclude: Path | None) -> tuple[list[Group], list[File]]:
    """The groups to read, in order, and the files that are passed over."""
    people = {geolife.person_of(file.path) for file in files} - {None}
    records = {str(file.path.parent) for file in files if file.path.name == "Records.json"}
    chosen, passed = [], []
    for file in files:
        if people and file.path.name == "labels.txt" and file.path.absolute().parent in people:
            continue
        if exclude and not file.asked_for and _is_same(file.path, exclude):
            continue
        # Takeout's monthly files are made from its Records, and would give every trip a second time.
        is_derived = records and str(file.path).partition("Semantic Location History")[0][:-1] in records
        if form := not is_derived and _format(file):
            chosen.append((form, file))
        else:
            passed.append(file)
    return list(_grouped(chosen)), passed


def _is_same(path: Path, other: Path) -> bool:
    return other.exists() and path.samefile(other)


def _format(file: File) -> str | None:
    """Fixes in an unsupported format stop the reading, unless a converted copy lies beside them."""
    try:
        with blaming(file.name):
            return format_of(file)
    except UnsupportedError:
        copies = {file.path.with_suffix(ending) for ending in FORMATS} - {file.path}
        if file.asked_for or not any(copy.exists() for copy in copies):
            raise
        return None


def _grouped(chosen: list[tuple[str, File]]) -> Iterator[Group]:
    group, key, total = Group("", []), None, 0
    for form, file in chosen:
        size = file.path.stat().st_size
        if form == "text" and size <= limits.SMALL_FILE_BYTES:
            form = SMALL_TEXT
        previous, key = key, form if form == SMALL_TEXT else geolife.person_of(file.path) or file.path
        if key != previous or (form == SMALL_TEXT and total + size > limits.BATCH_BYTES / 4):
            yield from [group] * bool(group.files)
            group, total = Group(form, []), 0
        group.files.append(file)
        total += size
    yield from [group] * bool(group.files)
