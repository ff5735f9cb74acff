"""The time zone of a place, from tzfpy's public map."""

import numpy as np
import pandas as pd
from tzfpy import get_tz

CELLS_PER_DEGREE = 200  # about 500 m


def timezones_at(lat: np.ndarray, lon: np.ndarray) -> list[str]:
    return [get_tz(east, north) for north, east in zip(lat, lon, strict=True)]


def land_timezones(lat: np.ndarray, lon: np.ndarray, at_sea: str) -> tuple[np.ndarray, list[str]]:
    """The zones of any number of places, as codes and their names. The map is read once for each cell."""
    cell, centres = pd.factorize(np.round((lat + 1j * lon) * CELLS_PER_DEGREE))
    found = pd.Index(
        timezones_at(centres.real / CELLS_PER_DEGREE, centres.imag / CELLS_PER_DEGREE), dtype="str"
    )
    codes, names = found.where((found != "") & ~found.str.startswith("Etc/"), at_sea).factorize()
    return codes[cell], list(names)
