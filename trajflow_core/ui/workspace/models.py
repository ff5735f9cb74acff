"""The shipped models and the user's own, with their import and export as zip archives."""

import hashlib
import zlib
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd

from ...errors import TrajFlowError
from ...model import SHIPPED, load_model, storage
from ...model.card import Card
from ...model.record import record_path
from ...runtime.bundled import bundled
from . import adding, home, names_in, read_json, spending, write_json

SHIPPED_NAMES = {f"{name.replace('-', ' ').title()} (simulated)": name for name in SHIPPED}
MAX_INDEX_BYTES = 16 * 2**20
MAX_ARRAY_BYTES = 2**30


def names() -> list[str]:
    own = [name for name in names_in("models") if (folder_of(name) / storage.INDEX).is_file()]
    return [*SHIPPED_NAMES, *own]


def taken() -> list[str]:
    return names_in("models") + names_in("runs")


def folder_of(name: str) -> Path:
    return bundled("checkpoints") / SHIPPED_NAMES[name] if name in SHIPPED_NAMES else home() / "models" / name


def card_of(name: str) -> Card:
    return storage.read_index(folder_of(name)).card


def is_shipped(card: Card) -> bool:
    return card in map(card_of, SHIPPED_NAMES)


def covers(card: Card, lat: np.ndarray, lon: np.ndarray, margin: float = 0) -> np.ndarray:
    """A mask of the points in a model's area, widened by so many degrees."""
    south, west, north, east = card.bounds
    across = (lon - west + margin) % 360 <= (east - west) % 360 + 2 * margin
    return (south - margin <= lat) & (lat <= north + margin) & across


def file_about(name: str, subfolder: str) -> Path:
    """For what the app knows of a model. It is named for the model's arrays, so it survives a new name."""
    return (home() / subfolder / storage.read_index(folder_of(name)).files["arrays"]).with_suffix(".json")


def keep_stations(name: str, stations: pd.DataFrame) -> None:
    near = covers(card_of(name), stations["lat"].to_numpy(), stations["lon"].to_numpy())
    write_json(file_about(name, "stations"), stations[near].to_dict("list"))


def stations_of(name: str) -> pd.DataFrame:
    return pd.DataFrame(read_json(file_about(name, "stations")), columns=["name", "lat", "lon"])


def record_spending(data: str, card: Card) -> None:
    if card.epsilon and card.delta:
        identity = hashlib.sha256(card.id.encode()).hexdigest()[:16]  # an added model's id may be any text
        spending.record(data, identity, spending.Spending("model", card.epsilon, card.delta))


def archive(name: str) -> bytes:
    """The model's own files and a note for whoever receives them, and never the owner's record."""
    index = storage.read_index(folder := folder_of(name))
    with ZipFile(content := BytesIO(), "w") as zipped:
        for file in (storage.INDEX, *index.files.values()):
            zipped.writestr(file, (folder / file).read_bytes())
        zipped.writestr(
            "README.txt", "".join(f"{line}\n" for line in (index.card.guarantee, index.card.network) if line)
        )
    return content.getvalue()


def add_trained(name: str, source: Path) -> None:
    """Move a run's model here. Its owner's record goes first, so that it is never listed without one."""
    (folder := folder_of(name)).parent.mkdir(mode=0o700, exist_ok=True)
    if record_path(source).exists():
        record_path(source).replace(record_path(folder))
    source.rename(folder)


def add_folder(name: str, source: Path) -> None:
    with adding("models", name, taken()) as folder:
        (model := load_model(source)).save(folder)
        if model.card.protected and model.record:
            model.record.save(folder_of(name), model.card)


def add_archive(name: str, content: IO[bytes]) -> None:
    """Take a model's files by name, and nothing else of the archive."""
    with adding("models", name, taken()) as folder:
        try:
            with ZipFile(content) as zipped:
                _extract(zipped, folder / storage.INDEX, MAX_INDEX_BYTES)
                for file in storage.read_index(folder).files.values():
                    _extract(zipped, folder / file, MAX_ARRAY_BYTES)
        except (BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise TrajFlowError(f"This zip archive cannot be read: {error}.") from None
        load_model(folder)


def _extract(zipped: ZipFile, target: Path, limit: int) -> None:
    found = [entry for entry in zipped.infolist() if PurePosixPath(entry.filename).name == target.name]
    if len(found) != 1:
        raise TrajFlowError(f"This is not one model: the archive holds {target.name} {len(found)} times.")
    if found[0].file_size > limit:
        raise TrajFlowError(f"{target.name} is larger than the limit of {limit >> 20:,} MB.")
    with zipped.open(found[0]) as file:
        target.write_bytes(file.read(limit))
