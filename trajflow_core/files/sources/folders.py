"""The files in a folder, as people and data warehouses lay them out."""

import os
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ...errors import TrajFlowError

# Hidden files, Office's locks, and the markers and unfinished output of Spark, Hive and Impala.
NOT_DATA = re.compile(
    r"\.|~\$|__MACOSX$|.*_\$folder\$$"
    r"|_(SUCCESS$|temporary$|tmp\.|started_|committed_|(common_|spark_)?metadata$|impala_insert_staging$)"
)
# Tables whose log says which of their files still count, and where each keeps it.
LOGS = {"a Delta": "_delta_log", "a Hudi": ".hoodie", "an Iceberg": "metadata/*.metadata.json*"}
HIVE_NULLS = ("__HIVE_DEFAULT_PARTITION__", "NULL")  # the second is DuckDB's


class File(NamedTuple):
    path: Path
    name: str  # as the user knows it, which for an archive's member is not the path
    asked_for: bool  # rather than found in a folder or an archive


def files_under(top: File) -> Iterator[File]:
    """In order of name."""
    if not top.path.is_dir():
        yield top
        return
    with os.scandir(top.path) as found:
        entries = sorted(found, key=lambda entry: entry.name)
    if any(not entry.is_file() for entry in entries):
        _refuse_logged_table(top.path, top.name)
    for entry in entries:
        if not NOT_DATA.match(entry.name):
            file = File(top.path / entry.name, os.path.join(top.name, entry.name), False)  # noqa: PTH118
            if entry.is_file():
                yield file
            elif entry.is_dir(follow_symlinks=False):
                yield from files_under(file)


def refuse_part_of_logged_table(path: Path) -> None:
    """A shell's `table/*.parquet`, or one partition, holds deleted rows just as the whole table does."""
    for folder in _absolute(path).parents:
        if path.is_dir() or path.suffix.lower() == ".parquet":
            _refuse_logged_table(folder, str(folder))
        if "=" not in folder.name and folder.name != "data":
            return


def _refuse_logged_table(folder: Path, name: str) -> None:
    for kind, log in LOGS.items():
        if any(folder.glob(log)):
            raise TrajFlowError(
                f"{name}: This is {kind} table. Its files may hold rows that were deleted, and only its log "
                "says which. Export the table to Parquet or CSV files, and give those."
            )


def shared_folder(paths: list[Path]) -> tuple[str, ...]:
    """The parts that all these paths start with. Folders down to there say nothing about the data."""
    levels = zip(*(_absolute(path).parts for path in paths), strict=False)
    return tuple(names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels))


def partition_values(name: str, root: tuple[str, ...]) -> dict[str, str | None]:
    """The columns kept in the names of a file's folders below `root`, as in `user_id=7/date=2024-05-14`."""
    if "=" not in name:
        return {}
    folders = _absolute(name).parts[len(root) : -1]
    pairs = (folder.split("=", 1) for folder in folders if "=" in folder[1:])
    return {unquote(key): None if value in HIVE_NULLS else unquote(value) for key, value in pairs}


def _absolute(path: str | Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 - `resolve` would follow links out of the folder
