"""Which files may be replaced unasked: those whose loss is provably no loss.

A file qualifies if it is empty, holds generated or simulated trips, was made from source files that are all
still there unchanged, or holds the same trips as the file that replaces it.
"""

import filecmp
import hashlib
import math
import stat
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import Option, TrajFlowError
from .exports.marks import metadata_in
from .reading import stream_trips


def is_generated(notes: dict[str, str]) -> bool:
    return "generated" in notes or "simulated" in notes


def record_of(sources: Sequence[str | Path], path: Path) -> dict[str, str]:
    """Metadata by which `check` later knows that `path` was made from these sources."""
    return {"sources": _digest_of_files(sources, path)} if sources else {}


def check(path: Path, sources: Sequence[str | Path], generated: bool) -> bool:
    """Whether a file is there and may be replaced. Raises if it may not; false leaves it to `check_against`.

    `generated` says that the new trips are generated, and so cannot be the same as real ones.
    """
    if not path.is_file():
        return False
    status, old = path.stat(), metadata_in(path)
    if not status.st_mode & stat.S_IWUSR:
        raise _refusal(f"{path} is write-protected.")
    if not status.st_size or is_generated(old.get("notes", {})):
        return True
    if sources and "sources" in old:
        # Logs may have been added since.
        if any(old["sources"] == _digest_of_files(sources, path, by) for by in (math.inf, status.st_mtime)):
            return True
        raise _refusal(f"{path} holds real trips from other files, or from files that have changed since.")
    if generated or not (old or _may_be_own_table(path)):
        raise _not_generated(path)
    return False


def check_against(path: Path, new: Path) -> None:
    """Raise unless the file `new` can take the place of `path` with nothing lost."""
    if not path.exists() or filecmp.cmp(path, new, shallow=False):
        return
    old = metadata_in(path)
    if is_generated(old.get("notes", {})):  # written by another run meanwhile
        return
    if "timezone" not in old or _digest_of_trips(path) != _digest_of_trips(new):
        raise _not_generated(path)


def _not_generated(path: Path) -> TrajFlowError:
    if metadata_in(path):
        return _refusal(f"{path} holds other real trips.")
    return _refusal(f"{path} is there already, and nothing in it shows that it is generated output.")


def _refusal(cause: str) -> TrajFlowError:
    return TrajFlowError(
        f"{cause} It was left as it is: name another file to keep it.",
        Option("overwrite", True, "to replace it"),
    )


def _may_be_own_table(path: Path) -> bool:
    """CSV and OD files of real trips have no metadata, so only their whole content can tell."""
    with path.open("rb") as file:
        start = file.readline(4096)
    return start.startswith(b"\x1f\x8b") or start.endswith((b",time,lat,lon\n", b",to_hour,count\n"))


def _digest_of_files(sources: Sequence[str | Path], output: Path, before: float = math.inf) -> str:
    """Of the names, sizes and times of the files that were in place before a time, other than `output`."""
    roots = [Path(source).expanduser().resolve() for source in sources]
    files = {file for root in roots for file in (root, *root.rglob("*")) if file.is_file()}
    statuses = [(file.name, file.stat()) for file in files - {output.resolve()}]
    facts = [(name, one.st_size, one.st_mtime_ns) for name, one in statuses if one.st_ctime < before]
    return hashlib.sha256(repr(sorted(facts)).encode()).hexdigest()[:32]


def _digest_of_trips(path: Path) -> object:
    """The same for the same trips, however they are batched. A file that cannot be read equals no other."""
    digests = [hashlib.sha256() for _ in range(5)]
    try:
        for trips in stream_trips(path):
            rows = pd.util.hash_pandas_object(trips.table.sort_index(axis=1), index=False).to_numpy()
            columns = rows, np.diff(trips.offsets), trips.time, trips.lat, trips.lon
            for digest, column in zip(digests, columns, strict=True):
                digest.update(column.tobytes())
    except TrajFlowError:
        return object()
    return [digest.digest() for digest in digests]
