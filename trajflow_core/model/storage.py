"""A model folder: `model.json`, and the files of arrays and of the network that it names by checksum.

Replacing the JSON is the one step that switches a folder from an old model to a new one, so a
write that is cut short leaves the old model whole.
"""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from filelock import SoftFileLock, Timeout

from ..errors import TrajFlowError
from ..runtime.atomic import replacing, scratch_folder
from .card import Card
from .migrations import migrated_arrays, migrated_card

FORMAT = 3
INDEX = "model.json"
LOCK, LOCK_SECONDS = ".saving", 60
PARTS = {"arrays": "arrays-{}.safetensors", "network": "network-{}.parquet"}
NETWORK_ARRAY = "links.network"  # the bytes of a file of its own, since a map has its own licence
Arrays = dict[str, np.ndarray]


def check_destination(folder: Path) -> None:
    """Refuse a path that holds anything but a model, or cannot be written."""
    # Listed once, and before the index is read, since another program may be saving here.
    others = [path for path in folder.glob("[!.]*") if not _is_part(path)]
    index = folder / INDEX
    is_model = index.is_file() and b'"trajflow_format"' in index.read_bytes()
    if folder.is_file() or (others and not is_model):
        raise TrajFlowError(f"{folder} exists and is not a model. Name a new folder.")
    check_writable(folder)


def check_writable(folder: Path) -> None:
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    try:
        with scratch_folder(existing):
            pass
    except OSError as error:
        raise TrajFlowError(f"Cannot write in {existing}: {error.strerror}. Name another folder.") from None


def write(folder: Path, card: Card, arrays: Arrays) -> None:
    check_destination(folder)
    tables = {name: np.ascontiguousarray(array) for name, array in arrays.items() if name != NETWORK_ARRAY}
    contents = {"arrays": safetensors.numpy.save(tables)}
    if NETWORK_ARRAY in arrays:
        contents["network"] = arrays[NETWORK_ARRAY].tobytes()
    digests, described = (
        {part: hashlib.sha256(content).hexdigest() for part, content in contents.items()},
        asdict(card),
    )
    index = {
        "trajflow_format": FORMAT,
        **{f"{part}_sha256": digest for part, digest in digests.items()},
        "card_sha256": _digest(described),
        "card": described,
    }
    files = {_file_name(part, digests[part]): content for part, content in contents.items()}
    files[INDEX] = (json.dumps(index, indent=1) + "\n").encode()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with SoftFileLock(folder / LOCK, LOCK_SECONDS):  # or two saves would each remove the other's arrays
            for name, content in files.items():
                with replacing(folder / name) as scratch:
                    scratch.write_bytes(content)
            for older in [path for path in folder.iterdir() if _is_part(path) and path.name not in files]:
                older.unlink()
    except Timeout:
        raise TrajFlowError(
            f"Another program is saving {folder}. If none is, delete {folder / LOCK}."
        ) from None


class Index(NamedTuple):
    card: Card
    digests: dict[str, str]  # by part
    version: int

    @property
    def files(self) -> dict[str, str]:
        """The name of each part's file."""
        return {part: _file_name(part, digest) for part, digest in self.digests.items()}


def read_index(folder: Path) -> Index:
    try:
        index = json.loads((folder / INDEX).read_bytes())
        version = index["trajflow_format"]
        if version <= FORMAT:
            if _digest(index["card"]) != index["card_sha256"]:
                raise ValueError("its checksum differs")
            card = Card(**migrated_card(index["card"], version))
            parts = ["arrays", *["network"] * bool(card.network)]
            return Index(
                card, {part: bytes.fromhex(index[f"{part}_sha256"]).hex() for part in parts}, version
            )
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(folder, f"{INDEX} cannot be read ({error})") from None
    raise TrajFlowError(
        f"The model in {folder} has format {version}, and this TrajFlow reads up to {FORMAT}. "
        "Upgrade TrajFlow."
    )


def read(folder: Path) -> tuple[Card, Arrays]:
    index, contents = read_index(folder), {}
    for part, name in index.files.items():
        contents[part] = (folder / name).read_bytes() if (folder / name).is_file() else b""
        if hashlib.sha256(contents[part]).hexdigest() != index.digests[part]:
            raise damaged(folder, f"{name} is missing or has changed")
    arrays = migrated_arrays(safetensors.numpy.load(contents["arrays"]), index.version)
    if "network" in contents:
        arrays[NETWORK_ARRAY] = np.frombuffer(contents["network"], np.uint8)
    return index.card, arrays


def _file_name(part: str, digest: str) -> str:
    return PARTS[part].format(digest[:12])


def _is_part(path: Path) -> bool:
    return any(path.match(name.format("?" * 12)) for name in PARTS.values())


def damaged(folder: Path, cause: str) -> TrajFlowError:
    return TrajFlowError(f"The model in {folder} is damaged: {cause}. Copy it again, or train it anew.")


def _digest(card: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(card, sort_keys=True).encode()).hexdigest()
