"""Archives, opened down to plain files in a temporary folder."""

import bz2
import errno
import gzip
import lzma
import os
import re
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from shutil import copyfileobj, rmtree
from tempfile import TemporaryDirectory, gettempdir, mkdtemp
from typing import Any

import pyarrow as pa

from ...data import limits
from ...errors import TrajFlowError
from ...runtime.system import DETACHED
from .encoding import OTHER_ENCODING
from .folders import File, files_under, refuse_part_of_logged_table

DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".tgz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(str(path), compression="zstd"),
}
ARCHIVES = (".zip", ".kmz", ".tar", *DECOMPRESSORS)
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
REMOVE_WHEN_INPUT_ENDS = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], True)"


@contextmanager
def blaming(name: object) -> Iterator[None]:
    """Name the file in every error. Parsers raise all sorts of errors on damaged files."""
    try:
        yield
    except TrajFlowError as error:
        error.text = f"{name}: {error.text}"
        error.args = (error.text, *error.options)
        raise
    except MemoryError:
        raise TrajFlowError(f"{name}: This does not fit in memory.") from None
    except UnicodeError as error:
        encoding = getattr(error, "encoding", "").replace("charmap", "") or "the expected encoding"
        raise TrajFlowError(f"{name}: Some of this is not text in {encoding}.", OTHER_ENCODING) from error
    except Exception as error:
        raise TrajFlowError(f"{name}: Cannot be read ({error!s:.300}).") from error


@contextmanager
def unpacked(path: Path) -> Iterator[list[File]]:
    """The files at or under a path. Those from archives last until the block ends."""
    if not path.exists():
        raise TrajFlowError(f"{path}: There is no such file or folder.")
    refuse_part_of_logged_table(path)
    with ExitStack() as stack:
        files: list[File] = []
        scratch = None
        try:
            found = list(files_under(File(path, str(path), asked_for=True)))
        except OSError as error:
            raise TrajFlowError(f"{error.filename}: Cannot be read ({error.strerror}).") from None
        for file in found:
            if file.path.suffix.lower() not in ARCHIVES:
                files.append(file)
                continue
            with blaming(file.name), _reporting_no_room():
                scratch = scratch or stack.enter_context(_private_folder())
                files += _members(file, scratch, Allowance(file.path))
        yield files


class Allowance:
    """How much one archive, and all those inside it, may unpack to."""

    def __init__(self, archive: Path) -> None:
        by_size = max(limits.UNPACKED_RATIO * archive.stat().st_size, limits.ALWAYS_UNPACKED_BYTES)
        self._limit = self._left = min(by_size, limits.UNPACKED_BYTES)

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise TrajFlowError(
                f"This unpacks to more than the limit of {self._limit / 2**20:,.0f} MB for its size. "
                "If you trust it, unpack it yourself."
            )


@contextmanager
def _private_folder() -> Iterator[str]:
    """A second process removes it if this one is killed, which closes the pipe between them."""
    with TemporaryDirectory(prefix="trajflow-", ignore_cleanup_errors=True) as folder:
        command = [sys.executable, "-I", "-S", "-c", REMOVE_WHEN_INPUT_ENDS, folder]
        with subprocess.Popen(command, stdin=subprocess.PIPE, **DETACHED) as remover:
            try:
                yield folder
            finally:
                rmtree(folder, ignore_errors=True)
                remover.kill()


@contextmanager
def _reporting_no_room() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise TrajFlowError(
            f"Cannot unpack this into {gettempdir()} ({error.strerror}). "
            "Set TMPDIR to a folder with more room."
        ) from None


def _members(file: File, scratch: str, allowance: Allowance, depth: int = 0) -> Iterator[File]:
    suffix = file.path.suffix.lower()
    if suffix not in ARCHIVES:
        yield file
        return
    if depth == limits.NESTED_ARCHIVES:
        raise TrajFlowError(f"Archives are nested deeper than the limit of {limits.NESTED_ARCHIVES}.")
    target = Path(mkdtemp(dir=scratch))
    if suffix in DECOMPRESSORS:
        target /= file.path.stem + (".tar" if suffix == ".tgz" else "")
        with DECOMPRESSORS[suffix](file.path) as packed, target.open("wb") as plain:
            while block := packed.read(2**22):
                allowance.spend(len(block))
                plain.write(block)
    elif suffix == ".tar":
        _untar(file.path, target, allowance)
    else:
        with zipfile.ZipFile(file.path) as archive:
            allowance.spend(sum(member.file_size for member in archive.infolist()))
            archive.extractall(target)
    for inner in files_under(File(target, file.name, file.asked_for)):
        yield from _members(inner, scratch, allowance, depth + 1)


def _untar(path: Path, target: Path, allowance: Allowance) -> None:
    """Plain files only, and all inside the target. tarfile's own filter for this needs Python 3.11.4."""
    with tarfile.open(path, "r:") as tar:
        members = [member for member in tar if member.isfile()]
        allowance.spend(sum(member.size for member in members))
        for member in members:
            parts = re.split(r"[/\\]", member.name.replace(":", "_") if os.name == "nt" else member.name)
            copy = target.joinpath(*(part for part in parts if part != ".."))
            copy.parent.mkdir(parents=True, exist_ok=True)
            packed: Any = tar.extractfile(member)
            with packed, copy.open("wb") as plain:
                copyfileobj(packed, plain)
