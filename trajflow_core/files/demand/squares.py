"""A square grid for anywhere on Earth, whose names say where its squares are.

Rows run along the parallels. `1000m_N4200_W10761` is 1 km wide, the 4,200th north of the equator and the
10,761st west of Greenwich, both counted from 0.
"""

import re

import numpy as np
import pandas as pd

from ...geo import earth

NAME = r"([1-9]\d{0,5})m_([NS])(\d{1,8})_([EW])(\d{1,8})"


def names_at(lat: np.ndarray, lon: np.ndarray, metres: int) -> pd.Series:
    height = np.degrees(metres / earth.RADIUS)
    row = np.abs(lat) // height
    column = np.abs(lon) // _width(row, height)
    north, east = (
        pd.Series(np.where(angle < 0, *sides), dtype="str") + pd.Series(at.astype(np.int64)).astype("str")
        for angle, sides, at in ((lat, "SN", row), (lon, "WE", column))
    )
    return f"{metres}m_" + north + "_" + east


def bounds_of(name: str) -> tuple[float, float, float, float] | None:
    """West, south, east and north of a square, or None if this names none."""
    if not (found := re.fullmatch(NAME, name)):
        return None
    height, row = np.degrees(int(found[1]) / earth.RADIUS), int(found[3])
    lat, lon = (row + np.arange(2)) * height, (int(found[5]) + np.arange(2)) * _width(np.array(row), height)
    if lat[0] > 90 or lon[0] > 180:
        return None
    south, north = np.sort(lat.clip(max=90) * (1 if found[2] == "N" else -1))
    west, east = np.sort(lon.clip(max=180) * (1 if found[4] == "E" else -1))
    return west, south, east, north


def _width(row: np.ndarray, height: float) -> np.ndarray:
    """In degrees."""
    return height / np.cos(np.radians(np.minimum((row + 0.5) * height, earth.MAX_LATITUDE)))
