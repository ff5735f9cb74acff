"""What a protected model's owner needs to know of its data. It is exact, so it stays out of the folder."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from ..runtime.atomic import replacing
from .card import Card

MARK = "trajflow_private_record"


@dataclass(frozen=True)
class OwnerRecord:
    trips: int
    people: int
    data: str  # see splits.fingerprint
    minutes: float  # that training took

    def save(self, folder: Path, card: Card) -> None:
        with replacing(record_path(folder), private=True) as scratch:
            scratch.write_text(json.dumps({MARK: card.id, **asdict(self)}, indent=1) + "\n", encoding="utf-8")

    @staticmethod
    def of(card: Card, folder: Path | None) -> "OwnerRecord | None":
        """An unprotected model's is in its card. A protected one's is beside the owner's folder."""
        if not card.protected:
            return OwnerRecord(card.trips, card.people, card.data, card.minutes)
        stored = read_record(record_path(folder)) if folder else {}
        return OwnerRecord(**stored) if stored.pop(MARK, None) == card.id else None


def record_path(folder: Path) -> Path:
    folder = folder.resolve()
    return folder.with_name(f"{folder.name}.private.json")


def read_record(path: Path) -> dict:
    """Empty for anything but a record."""
    try:
        stored = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return (
        stored if isinstance(stored, dict) and stored.keys() == {MARK, *OwnerRecord.__annotations__} else {}
    )
