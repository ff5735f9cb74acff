"""What a user can say about the files being read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import date
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import Option, TrajFlowError
from ..preprocess.cutting import CuttingOptions

CHOICES = {"date_order": ("dmy", "mdy", "ymd"), "person_per": ("trip", "file")}


@dataclass(frozen=True)
class ReadingOptions(CuttingOptions):
    # For each role a name, a number from 1, or "" for none. A person may take two: "household+person".
    columns: Mapping[str, Any] = field(default_factory=dict)
    timezone: str | None = None  # of local hours; by default the data's place
    source_timezone: str | None = None  # of times that state none; by default local
    source_date: str | date | None = None  # of times that are only a clock's reading
    date_order: str | None = None
    crs: str | None = None
    encoding: str | None = None
    layer: str | None = None
    person_per: str | None = None  # applies only where the data has no user ids
    max_accuracy: float = 100  # metres; a fix whose stated error is larger is dropped
    keep_invalid: bool = False  # keep the fixes that a validity column rejects
    where: Mapping[str, Any] = field(default_factory=dict)  # for each column, the value or values to keep
    dates: str | date | Sequence[str | date] = ()  # local days of departure to keep, such as "A..B"
    modes: str | None = None  # for trips that have none: "infer", or one mode for all
    modes_from: Any = None  # labelled trips from which to learn modes instead
    network: Any = None  # a map's file or a Network, whose railways help to infer modes
    exclude: Path | None = None  # a file to pass over in a folder, such as an earlier output
    scheduler: str | None = None  # the address of a Dask cluster that is to clean and cut

    @staticmethod
    def of(keywords: Mapping[str, Any]) -> "ReadingOptions":
        """From a caller's keywords, in which None stands for the default."""
        known = [option.name for option in fields(ReadingOptions)]
        for name in keywords.keys() - known:
            alike = get_close_matches(name, known, 2)
            rest = "" if alike else f" The reading options are: {', '.join(known)}."
            raise TrajFlowError(f"There is no option {name!r}.{rest}", *map(Option, alike))
        return ReadingOptions(**{name: value for name, value in keywords.items() if value is not None})

    def __post_init__(self) -> None:
        for name, allowed in CHOICES.items():
            if (value := getattr(self, name)) not in (None, *allowed):
                raise TrajFlowError(f"{value!r} is no choice.", *(Option(name, one) for one in allowed))
        for name in ("stay_radius", "stay_minutes", "gap_minutes", "max_accuracy"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise TrajFlowError(
                    f"{value!r} is too small.", Option(name, None, "with a number above zero")
                )
        for name, example in (("columns", {"lat": "NAME"}), ("where", {"COLUMN": "VALUE"})):
            if not isinstance(getattr(self, name), Mapping):
                raise TrajFlowError(f"{getattr(self, name)!r} is no mapping.", Option(name, example))
        if self.modes is not None and not str(self.modes).strip():
            raise TrajFlowError("The mode is blank.", Option("modes", "infer"), Option("modes", "CAR"))
        if self.modes_from is not None and self.one_mode:
            raise TrajFlowError(
                "Trips cannot both be given one mode and have it learned.",
                Option("modes", self.modes, "alone"),
                Option("modes_from", None, "alone"),
            )
        if self.source_date is not None:
            _day(self.source_date, Option("source_date", "2024-05-14"))
        self.date_ranges()

    @property
    def one_mode(self) -> str | None:
        """The mode for all trips that have none, if the user named one."""
        mode = str(self.modes or "INFER").strip().upper()
        return None if mode == "INFER" else mode

    @property
    def infers_modes(self) -> bool:
        return self.modes_from is not None or (self.modes is not None and not self.one_mode)

    def date_ranges(self) -> list[tuple[np.datetime64, np.datetime64]]:
        """The first and last day of each range in `dates`. Either may be left open."""
        example, ranges = Option("dates", "2024-04-01..2024-04-26"), []
        given = [self.dates] if isinstance(self.dates, str | date) else self.dates
        for text in (part.strip() for item in given for part in str(item).split(",")):
            start, dots, end = text.partition("..")
            first, last = (start or date.min, end or date.max) if dots else (text, text)
            ranges.append((_day(first, example), _day(last, example)))
            if ranges[-1][0] > ranges[-1][1]:
                raise TrajFlowError(f"The dates {text} end before they start.", example)
        return ranges


def _day(value: str | date, example: Option) -> np.datetime64:
    try:
        return np.datetime64(date.fromisoformat(str(value).strip().removesuffix(" 00:00:00")))
    except ValueError:
        raise TrajFlowError(f"Cannot read {str(value)!r} as a day.", example) from None
