"""The user's own data, regions, models and training runs, in one folder outside the package."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory

from ...errors import TrajFlowError

NAME = re.compile(r"\w([\w -]{0,58}\w)?")


def home() -> Path:
    return Path(os.environ.get("TRAJFLOW_HOME") or "~/TrajFlow").expanduser().absolute()


def names_in(subfolder: str) -> list[str]:
    return sorted(path.name for path in (home() / subfolder).glob("*/") if NAME.fullmatch(path.name))


def check_name(name: str, taken: Collection[str]) -> None:
    if not NAME.fullmatch(name):
        raise TrajFlowError("Give a name of up to 60 letters, digits, spaces and hyphens.")
    if name.casefold() in map(str.casefold, taken):
        raise TrajFlowError(f"The name {name} is taken. Choose another.")


def suggested_name(text: str, taken: Collection[str]) -> str:
    """A free name that is much like the text."""
    name = " ".join(re.findall(r"\w+", text))[:50].strip() or "Untitled"
    return next(free for free in chain([name], (f"{name} {n}" for n in count(2))) if free not in taken)


@contextmanager
def adding(subfolder: str, name: str, taken: Collection[str]) -> Iterator[Path]:
    """Yield an empty folder, which takes its name in the subfolder if the block succeeds."""
    check_name(name, taken)
    home().mkdir(mode=0o700, parents=True, exist_ok=True)
    (home() / subfolder).mkdir(mode=0o700, exist_ok=True)
    with TemporaryDirectory(prefix=".adding-", dir=home() / subfolder) as scratch:
        (folder := Path(scratch, name)).mkdir()
        yield folder
        folder.rename(home() / subfolder / name)  # fails rather than replace what another tab has just added


def typed_path(text: str) -> Path:
    return Path(os.path.expanduser(text.strip().strip('"'))).absolute()  # noqa: PTH111, as Path's raises on ~nobody
