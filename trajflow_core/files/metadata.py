"""What the product's own files record beside their trips."""

import json
from dataclasses import dataclass

from ..data.trips import Trips

KEY = "trajflow"
XML_NAMESPACE = "urn:trajflow"
VERSION = 2  # files of TrajFlow 0.2.0 state none
UNPROTECTED_TRIPS = "These trips come from a model with no privacy guarantee. Do not share them."


@dataclass(frozen=True)
class Metadata:
    timezone: str  # empty for the marks of a CSV file
    notes: dict[str, str]
    version: int = VERSION
    hours_by_origin: bool = False

    @staticmethod
    def of(trips: Trips) -> "Metadata":
        return Metadata(trips.timezone, trips.notes, VERSION, trips.hours_by_origin)

    @staticmethod
    def text_of(trips: Trips, **more: str) -> str:
        return Metadata.of(trips).text(**more)

    def text(self, **more: str) -> str:
        fields = {"timezone": self.timezone, "notes": self.notes, "version": self.version, **more}
        return json.dumps(fields | ({"hours_by_origin": True} if self.hours_by_origin else {}))

    @staticmethod
    def parse(stored: str | bytes | dict | None) -> "Metadata | None":
        if not stored:
            return None
        fields = stored if isinstance(stored, dict) else json.loads(stored)
        notes, version = dict(fields["notes"]), int(fields.get("version", 1))
        if "research_only" in notes or (version == 1 and "generated" in notes):
            notes.setdefault("not_for_sharing", UNPROTECTED_TRIPS)  # no model of 0.2.0 had a guarantee
        return Metadata(str(fields["timezone"]), notes, version, bool(fields.get("hours_by_origin")))
