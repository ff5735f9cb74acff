"""What a study gives: a table, with what must be said of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from ..errors import Advice
from ..files.exports.layers import write_layer
from ..files.metadata import Metadata
from ..geo import earth
from ..network import Network
from ..network.splicing import EXTRA
from .calibration import CountFit

if TYPE_CHECKING:
    import geopandas


class ClosureEffect(NamedTuple):
    """On the scale of the volumes."""

    trips_affected: float  # those with no route among them
    extra_minutes: float  # of all the detours together
    extra_km: float
    trips_with_no_route: float

    @staticmethod
    def of(table: pd.DataFrame, requested: int) -> "ClosureEffect":
        """From the table of the trips that a model gave for so many requests."""
        extra, left_out = table[list(EXTRA)].dropna(), requested - len(table)
        return ClosureEffect(len(extra) + left_out, extra[EXTRA[0]].sum(), extra[EXTRA[1]].sum(), left_out)

    def __str__(self) -> str:
        text = f"The closures affect {self.trips_affected:,.0f} trips."
        if (detoured := self.trips_affected - self.trips_with_no_route) > 1e-9:
            text += (
                f" Detours add {self.extra_minutes:,.0f} minutes and {self.extra_km:,.0f} km in all, or "
                f"{self.extra_minutes / detoured:,.1f} minutes and {self.extra_km / detoured:,.1f} km each."
            )
        return f"{text} {self.trips_with_no_route:,.0f} are left with no route."


@dataclass(frozen=True, eq=False)
class Table:
    table: pd.DataFrame
    metadata: Metadata  # the time zone, and the notes of its trips
    advice: list[Advice]

    def write(self, path: str | Path, *, overwrite: bool = False, sources: Sequence[str | Path] = ()) -> None:
        """Write CSV or Parquet, whole or not at all. A file is replaced as by `write_trips`."""
        write_layer(self.table, path, self.metadata, overwrite, sources)


@dataclass(frozen=True, eq=False)
class Volumes(Table):
    """The table has a row for each link or cell that is used; docs/planning.md lists the columns."""

    network: Network | None
    total: float  # the trips that the volumes stand for, in all modes and hours
    closure: ClosureEffect | None
    fit: CountFit | None

    def to_geopandas(self) -> "geopandas.GeoDataFrame":
        """With each link as a line in its direction of travel, or each cell as a square."""
        import geopandas
        import shapely

        if self.network is not None:
            shapes = self.network.lines_of(self.table["link"].to_numpy())
        else:
            lat, lon, metres = self.table[["lat", "lon", "metres"]].to_numpy().T
            north = np.degrees(metres / 2 / earth.RADIUS)
            east = north / np.cos(np.radians(lat))
            shapes = shapely.box(
                (lon - east).clip(-180), lat - north, (lon + east).clip(max=180), lat + north
            )
        return geopandas.GeoDataFrame(self.table, geometry=shapes, crs="EPSG:4326")

    def write(self, path: str | Path, *, overwrite: bool = False, sources: Sequence[str | Path] = ()) -> None:
        """Write GeoPackage, GeoParquet, GeoJSON or CSV, whole or not at all."""
        write_layer(self.to_geopandas(), path, self.metadata, overwrite, sources)
