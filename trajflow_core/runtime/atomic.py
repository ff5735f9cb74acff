"""Writes that happen whole or not at all."""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from . import system

RETRIES, RETRY_SECONDS = 40, 0.05  # while Windows refuses to replace a file that is being read


@contextmanager
def replacing(path: str | Path, private: bool = False) -> Iterator[Path]:
    """Yield a scratch path of the same name, which replaces `path` if the block succeeds.

    A new `private` file is for its owner alone. A file that is replaced passes on its permissions, so that
    a private one stays private; but on Windows any that is not `private` takes those of its folder.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(path.parent, private) as folder:
        scratch = folder / path.name
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        if private:
            scratch.chmod(0o600)
        if path.is_file():
            _copy_permissions(path, scratch)
        _replace(scratch, path)


@contextmanager
def scratch_folder(parent: Path, private: bool = False) -> Iterator[Path]:
    """A hidden folder that lasts until the block ends.

    `tempfile` would not do on Windows. There a file keeps its folder's owner-only access list when it is
    moved out, and a folder that cannot be written is tried again almost without end.
    """
    folder = parent / f".writing-{secrets.token_hex(4)}"
    folder.mkdir(0o777 if system.WINDOWS and not private else 0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _replace(new: Path, old: Path) -> None:
    for _ in range(RETRIES if system.WINDOWS else 0):
        with suppress(PermissionError):
            new.replace(old)
            return
        time.sleep(RETRY_SECONDS)
    new.replace(old)


def _copy_permissions(old: Path, new: Path) -> None:
    if hasattr(os, "chown"):
        status = old.stat()
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):  # only a member may set the group, and only root the owner
                os.chown(new, owner, group)
    with suppress(PermissionError):  # some file systems have no permissions
        shutil.copymode(old, new)
