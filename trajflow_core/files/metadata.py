"""What the product's own files record beside their trips."""

import json
from dataclasses import dataclass

from ..data.trips import Trips

KEY = "trajflow"
XML_NAMESPACE = "urn:trajflow"


@dataclass(frozen=True)
class Metadata:
    timezone: str
    notes: dict[str, str]

    @staticmethod
    def text_of(trips: Trips, **more: str) -> str:
        return json.dumps({"timezone": trips.timezone, "notes": trips.notes, **more})

    @staticmethod
    def parse(stored: str | bytes | dict | None) -> "Metadata | None":
        if not stored:
            return None
        fields = stored if isinstance(stored, dict) else json.loads(stored)
        return Metadata(str(fields["timezone"]), dict(fields["notes"]))
