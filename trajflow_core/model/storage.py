"""A model folder: `model.json`, and the safetensors file that it names by checksum.

Replacing the JSON is the one step that switches a folder from an old model to a new one, so a
write that is cut short leaves the old model whole.
"""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
import safetensors.numpy
from filelock import FileLock

from ..errors import TrajFlowError
from ..runtime.atomic import replacing
from .card import Card
from .migrations import migrated_arrays, migrated_card

FORMAT = 3
INDEX = "model.json"
LOCK = ".saving"
ARRAYS = "arrays-{}.safetensors"
Arrays = dict[str, np.ndarray]


def check_destination(folder: Path) -> None:
    """Refuse a path that holds anything but a model, or cannot be written."""
    ours = {path for pattern in (ARRAYS.format("*"), ".*") for path in folder.glob(pattern)}
    index = folder / INDEX
    is_model = index.is_file() and b'"trajflow_format"' in index.read_bytes()
    if folder.is_file() or (set(folder.glob("*")) - ours and not is_model):
        raise TrajFlowError(f"{folder} exists and is not a model. Name a new folder.")
    check_writable(folder)


def check_writable(folder: Path) -> None:
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    try:
        TemporaryFile(dir=existing).close()
    except OSError as error:
        raise TrajFlowError(f"Cannot write in {existing}: {error.strerror}. Name another folder.") from None


def write(folder: Path, card: Card, arrays: Arrays) -> None:
    check_destination(folder)
    content = safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})
    digest, described = hashlib.sha256(content).hexdigest(), asdict(card)
    path = folder / ARRAYS.format(digest[:12])
    index = {
        "trajflow_format": FORMAT,
        "arrays_sha256": digest,
        "card_sha256": _digest(described),
        "card": described,
    }
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / LOCK):  # or two saves at once would each remove the other's arrays
        with replacing(path) as scratch:
            scratch.write_bytes(content)
        with replacing(folder / INDEX) as scratch:
            scratch.write_text(json.dumps(index, indent=1) + "\n", encoding="utf-8")
        for older in set(folder.glob(ARRAYS.format("*"))) - {path}:
            older.unlink()


def read_card(folder: Path) -> tuple[Card, str]:
    """A model's card, and the checksum of its arrays."""
    return _read_index(folder)[:2]


def _read_index(folder: Path) -> tuple[Card, str, int]:
    try:
        index = json.loads((folder / INDEX).read_bytes())
        version = index["trajflow_format"]
        if version <= FORMAT:
            if _digest(index["card"]) != index["card_sha256"]:
                raise ValueError("its checksum differs")
            return (
                Card(**migrated_card(index["card"], version)),
                bytes.fromhex(index["arrays_sha256"]).hex(),
                version,
            )
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(folder, f"{INDEX} cannot be read ({error})") from None
    raise TrajFlowError(
        f"The model in {folder} has format {version}, and this TrajFlow reads up to {FORMAT}. "
        "Upgrade TrajFlow."
    )


def read(folder: Path) -> tuple[Card, Arrays]:
    card, digest, version = _read_index(folder)
    path = folder / ARRAYS.format(digest[:12])
    if not path.is_file() or hashlib.sha256(content := path.read_bytes()).hexdigest() != digest:
        raise damaged(folder, f"{path.name} is missing or has changed")
    return card, migrated_arrays(safetensors.numpy.load(content), version)


def damaged(folder: Path, cause: str) -> TrajFlowError:
    return TrajFlowError(f"The model in {folder} is damaged: {cause}. Copy it again, or train it anew.")


def _digest(card: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(card, sort_keys=True).encode()).hexdigest()
