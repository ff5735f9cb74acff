"""The user's own data, regions, models and training runs, in one folder outside the package."""

import json
import os
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

from ...errors import TrajFlowError
from ...runtime.atomic import replacing

LONGEST_NAME, LONGEST_NAME_BYTES = 60, 240  # a file's name takes 255 bytes, with its ending
JOINERS = "\u200c\u200d"  # part of the spelling in Persian, Sinhala and other scripts


def home() -> Path:
    return Path(os.environ.get("TRAJFLOW_HOME") or "~/TrajFlow").expanduser().absolute()


def names_in(subfolder: str) -> list[str]:
    return sorted(path.name for path in (home() / subfolder).glob("*/") if _is_name(path.name))


def _is_letter(character: str) -> bool:
    """In any script. Digits count, and so do marks such as Hindi's vowel signs."""
    return unicodedata.category(character)[0] in "LMN" or character in f"_{JOINERS}"


def _is_name(text: str) -> bool:
    fits = 0 < len(text) <= LONGEST_NAME and all(_is_letter(one) or one in " -" for one in text)
    return fits and text == text.strip(" -") and len(text.encode()) <= LONGEST_NAME_BYTES


def check_name(name: str, taken: Collection[str]) -> None:
    if not _is_name(name):
        raise TrajFlowError(f"Give a name of up to {LONGEST_NAME} letters, digits, spaces and hyphens.")
    if name.casefold() in map(str.casefold, taken) or PureWindowsPath(name).is_reserved():
        raise TrajFlowError(f"The name {name} is taken. Choose another.")


def suggested_name(text: str, taken: Collection[str]) -> str:
    """A free name that is much like the text."""
    words = "".join(one if _is_letter(one) else " " for one in text).split()
    name, used = " ".join(words)[:50].strip() or "Untitled", set(map(str.casefold, taken))
    names = chain([name], (f"{name} {n}" for n in count(2)))
    return next(free for free in names if free.casefold() not in used)


@contextmanager
def adding(subfolder: str, name: str, taken: Collection[str]) -> Iterator[Path]:
    """Yield an empty folder, which takes its name in the subfolder if the block succeeds."""
    check_name(name, taken)
    with TemporaryDirectory(prefix=".adding-", dir=_private(subfolder)) as scratch:
        (folder := Path(scratch, name)).mkdir()
        yield folder
        folder.rename(home() / subfolder / name)  # fails rather than replace what another tab has just added


def write_json(path: Path, content: Any) -> None:
    _private(path.relative_to(home()).parts[0])
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(content), encoding="utf-8")


def read_json(path: Path) -> dict[str, Any]:
    """Empty if there is no such file."""
    return json.loads(path.read_bytes()) if path.exists() else {}


def _private(subfolder: str) -> Path:
    home().mkdir(mode=0o700, parents=True, exist_ok=True)
    (home() / subfolder).mkdir(mode=0o700, exist_ok=True)
    return home() / subfolder


def typed_path(text: str) -> Path:
    return Path(os.path.expanduser(text.strip().strip('"'))).absolute()  # noqa: PTH111, as Path's raises on ~nobody
