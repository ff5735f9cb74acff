"""What a user can say about the files being read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import TrajFlowError


@dataclass(frozen=True)
class Settings:
    columns: Mapping[str, str | int] = field(
        default_factory=dict
    )  # role: name, number from 1, or "" for none
    timezone: str | None = None  # of local hours; by default the data's place
    source_timezone: str | None = None  # of times that state none; by default local
    date_order: str | None = None
    crs: str | None = None
    encoding: str | None = None
    layer: str | None = None
    person_per: str | None = None  # applies only where the data has no user ids
    stay_radius: float = 100  # metres
    stay_minutes: float = 5
    gap_minutes: float | None = None  # by default it follows the log's rhythm
    exclude: Path | None = None  # a file to pass over in a folder, such as an earlier output
    scheduler: str | None = None  # the address of a Dask cluster that is to clean and cut

    def __post_init__(self) -> None:
        for name, allowed in {"date_order": ("dmy", "mdy", "ymd"), "person_per": ("trip", "file")}.items():
            if getattr(self, name) not in (None, *allowed):
                raise TrajFlowError(f"--{name.replace('_', '-')} must be one of: {', '.join(allowed)}.")
        for name in ("stay_radius", "stay_minutes", "gap_minutes"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise TrajFlowError(f"--{name.replace('_', '-')} must be above zero.")
