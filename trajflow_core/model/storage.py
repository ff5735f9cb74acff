"""A model folder: `model.json`, and the safetensors file that it names by checksum.

Replacing the JSON is the one step that switches a folder from an old model to a new one, so a
write that is cut short leaves the old model whole.
"""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from ..errors import TrajFlowError
from ..runtime.atomic import replacing
from .card import Card

FORMAT = 2
INDEX = "model.json"
ARRAYS = "arrays-{}.safetensors"
Arrays = dict[str, np.ndarray]


def check_destination(folder: Path) -> None:
    """Refuse a path that holds anything but a model."""
    ours = {path for pattern in (ARRAYS.format("*"), ".*") for path in folder.glob(pattern)}
    index = folder / INDEX
    is_model = index.is_file() and b'"trajflow_format"' in index.read_bytes()
    if folder.is_file() or (set(folder.glob("*")) - ours and not is_model):
        raise TrajFlowError(f"{folder} exists and is not a model. Name a new folder.")


def write(folder: Path, card: Card, arrays: Arrays) -> None:
    check_destination(folder)
    content = safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})
    digest, described = hashlib.sha256(content).hexdigest(), asdict(card)
    path = folder / ARRAYS.format(digest[:12])
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    index = {
        "trajflow_format": FORMAT,
        "arrays_sha256": digest,
        "card_sha256": _digest(described),
        "card": described,
    }
    with replacing(folder / INDEX) as scratch:
        scratch.write_text(json.dumps(index, indent=1) + "\n", encoding="utf-8")
    for older in set(folder.glob(ARRAYS.format("*"))) - {path}:
        older.unlink()


def read_card(folder: Path) -> tuple[Card, str]:
    """A model's card, and the checksum of its arrays."""
    try:
        index = json.loads((folder / INDEX).read_bytes())
        version = index["trajflow_format"]
        if version <= FORMAT:
            if _digest(index["card"]) != index["card_sha256"]:
                raise ValueError("its checksum differs")
            return Card(**index["card"]), bytes.fromhex(index["arrays_sha256"]).hex()
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(folder, f"{INDEX} cannot be read ({error})") from None
    raise TrajFlowError(
        f"The model in {folder} has format {version}, and this TrajFlow reads up to {FORMAT}. "
        "Upgrade TrajFlow."
    )


def read(folder: Path) -> tuple[Card, Arrays]:
    card, digest = read_card(folder)
    path = folder / ARRAYS.format(digest[:12])
    if not path.is_file() or hashlib.sha256(content := path.read_bytes()).hexdigest() != digest:
        raise damaged(folder, f"{path.name} is missing or has changed")
    arrays = safetensors.numpy.load(content)
    if not card.research:  # format 1 knew no top speeds
        arrays.setdefault("pace.top_speed", np.full(len(card.modes), np.inf))
    return card, arrays


def damaged(folder: Path, cause: str) -> TrajFlowError:
    return TrajFlowError(f"The model in {folder} is damaged: {cause}. Copy it again, or train it anew.")


def _digest(card: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(card, sort_keys=True).encode()).hexdigest()
