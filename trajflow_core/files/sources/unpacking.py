"""Folders and archives, opened down to plain files."""

import bz2
import gzip
import lzma
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import pyarrow as pa

from ...data import limits
from ...errors import TrajFlowError

DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".tgz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(str(path), compression="zstd"),
}
ARCHIVES = (".zip", ".kmz", ".tar", *DECOMPRESSORS)


@dataclass(frozen=True)
class File:
    path: Path
    name: str  # as the user knows it, which for an archive's member is not the path
    asked_for: bool  # as against found in a folder or an archive


@contextmanager
def blaming(name: object) -> Iterator[None]:
    """Name the file in every complaint. Parsers raise all sorts of errors on damaged files."""
    try:
        yield
    except TrajFlowError as error:
        error.args = (f"{name}: {error}",)
        raise
    except MemoryError:
        raise TrajFlowError(f"{name}: This does not fit in memory.") from None
    except Exception as error:
        raise TrajFlowError(f"{name}: Cannot be read ({error!s:.300}).") from error


@contextmanager
def unpacked(path: Path) -> Iterator[list[File]]:
    """The files at or under a path. Those from archives last until the block ends."""
    if not path.exists():
        raise TrajFlowError(f"{path}: There is no such file or folder.")
    with TemporaryDirectory(prefix="trajflow-") as scratch:
        files: list[File] = []
        for file in _walk(File(path, str(path), asked_for=True)):
            if file.path.suffix.lower() in ARCHIVES:
                with blaming(file.name):
                    files += _Unpacker(file.path, scratch).open(file)
            else:
                files.append(file)
        yield files


def _walk(top: File) -> Iterator[File]:
    if not top.path.is_dir():
        yield top
        return
    for path in sorted(top.path.rglob("*")):
        inside = path.relative_to(top.path)
        if path.is_file() and not any(part.startswith((".", "__MACOSX")) for part in inside.parts):
            yield File(path, str(top.name / inside), asked_for=False)


class _Unpacker:
    """Opens one archive and those inside it, all within one allowance."""

    def __init__(self, archive: Path, scratch: str) -> None:
        fair = max(limits.UNPACKED_RATIO * archive.stat().st_size, limits.ALWAYS_UNPACKED_BYTES)
        self.allowance = self.left = min(fair, limits.UNPACKED_BYTES)
        self.scratch = scratch

    def open(self, file: File, depth: int = 0) -> Iterator[File]:
        suffix = file.path.suffix.lower()
        if suffix not in ARCHIVES:
            yield file
            return
        if depth == limits.NESTED_ARCHIVES:
            raise TrajFlowError(f"Archives are nested deeper than the limit of {limits.NESTED_ARCHIVES}.")
        target = Path(mkdtemp(dir=self.scratch))
        if suffix in DECOMPRESSORS:
            target /= file.path.stem + (".tar" if suffix == ".tgz" else "")
            with DECOMPRESSORS[suffix](file.path) as packed, target.open("wb") as plain:
                while block := packed.read(2**22):
                    self._spend(len(block))
                    plain.write(block)
        elif suffix == ".tar":
            with tarfile.open(file.path, "r:") as tar:
                members = [member for member in tar if member.isfile()]
                self._spend(sum(member.size for member in members))
                tar.extractall(target, members, filter="data")
        else:
            with zipfile.ZipFile(file.path) as archive:
                self._spend(sum(member.file_size for member in archive.infolist()))
                archive.extractall(target)
        for inner in _walk(File(target, file.name, file.asked_for)):
            yield from self.open(inner, depth + 1)

    def _spend(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise TrajFlowError(
                f"This unpacks to more than the limit of {self.allowance / 2**20:,.0f} MB for its size. "
                "If you trust it, unpack it yourself."
            )
