"""Coordinates as latitude and longitude, or a message saying why they cannot be."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ...errors import Option, TrajFlowError
from ...geo.timezones import timezones_at
from . import china

SCALES = {"E6": 1e6, "E7": 1e7}  # of degrees kept as whole numbers
CHINESE = {"GCJ02": china.from_gcj02, "BD09": china.from_bd09}
LARGEST_METRES = 2.1e7  # half the equator
NAME_CRS = Option("crs", None, "for metres, with a code such as EPSG:32654")


def from_crs(x: np.ndarray, y: np.ndarray, crs: Any) -> tuple[np.ndarray, np.ndarray]:
    """Latitude and longitude of eastings and northings."""
    if (name := _own_name(crs)) in SCALES:
        return y / SCALES[name], x / SCALES[name]
    if name:
        return CHINESE[name](y, x)
    import pyproj

    source = _crs(crs)
    if source.equals("OGC:CRS84", ignore_axis_order=True):
        return y, x
    lon, lat = pyproj.Transformer.from_crs(source, "OGC:CRS84", always_xy=True).transform(x, y)
    no_fix = (x == 0) & (y == 0)
    return np.where(no_fix, 0, lat), np.where(no_fix, 0, lon)


def x_is_north(crs: Any) -> bool:
    """Whether surveyors call the northing X, as in Japan's plane systems."""
    if _own_name(crs):
        return False
    axis = _crs(crs).axis_info[0]
    return axis.abbrev == "X" and axis.direction == "north"


def check_degrees(lat: np.ndarray, lon: np.ndarray, names: tuple[str, str], confirmed: bool) -> None:
    """Refuse metres, and latitude and longitude in each other's place, by a few of these real positions."""
    lat, lon = _few(lat, lon)
    if not len(lat):
        return
    if np.mean((np.abs(lat) > 360) | (np.abs(lon) > 360) | (np.minimum(np.abs(lat), np.abs(lon)) > 90)) > 0.5:
        raise TrajFlowError(
            f"({lat[0]:.10g}, {lon[0]:.10g}) is not a latitude and a longitude in degrees.", NAME_CRS
        )
    if np.mean(np.abs(lat) > 90) > 0.5:
        raise _swapped(f"{max(lat, key=abs):g} is no latitude", names, can_be_right=False)
    if not confirmed and not _inhabited(lat, lon).any() and _inhabited(lon, lat).all():
        raise _swapped(
            f"({lat[0]:g}, {lon[0]:g}) is at sea or in Antarctica, and ({lon[0]:g}, {lat[0]:g}) is on land",
            names,
        )


def check_offset(lat: np.ndarray, lon: np.ndarray, names: tuple[str, str], time: pd.Timestamp) -> None:
    """Refuse positions that agree with their time's offset only when latitude and longitude are swapped."""
    lat, lon = _few(lat, lon)
    if not len(lat) or not time.utcoffset() or max(np.abs(lat).max(), np.abs(lon).max()) > 90:
        return
    here, swapped = (set(filter(None, timezones_at(*axes))) for axes in ((lat, lon), (lon, lat)))
    agree = {zone for zone in here | swapped if time.tz_convert(zone).utcoffset() == time.utcoffset()}
    if here and not here & agree and swapped <= agree and _inhabited(lon, lat).all():
        raise _swapped(f"they lie in {min(here)}, but times at {time:%z} fit {min(swapped)}", names)


def scale_of(lat: np.ndarray, lon: np.ndarray, name: str) -> float:
    """What whole-number degrees were multiplied by, or 1. `name` is that of the latitude's column."""
    if stated := re.search(r"e([567])$", name):
        return 10 ** int(stated[1])
    lat, lon = _few(lat, lon)
    if not len(lat) or (lat % 1).any() or (lon % 1).any() or np.median(np.hypot(lat, lon)) < LARGEST_METRES:
        return 1
    fitting = [
        crs
        for crs, scale in SCALES.items()
        if np.mean((np.abs(lat) <= 90 * scale) & (np.abs(lon) <= 180 * scale)) > 0.9
        and _inhabited(np.clip(lat / scale, -90, 90), np.clip(lon / scale, -180, 180)).mean() > 0.5
    ]
    if len(fitting) > 1:
        raise TrajFlowError(
            f"({lat[0]:.0f}, {lon[0]:.0f}) may be degrees times a million or times ten million.",
            *(
                Option("crs", crs, f"for ({lat[0] / SCALES[crs]:g}, {lon[0] / SCALES[crs]:g})")
                for crs in fitting
            ),
        )
    return SCALES[fitting[0]] if fitting else 1


def _few(lat: np.ndarray, lon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    real = np.flatnonzero(are_real(lat, lon))
    return lat[real[:: len(real) // 50 + 1]], lon[real[:: len(real) // 50 + 1]]


def _swapped(evidence: str, names: tuple[str, str], can_be_right: bool = True) -> TrajFlowError:
    swap = Option("columns", {"lat": names[1], "lon": names[0]})
    confirm = Option("columns", {"lat": names[0], "lon": names[1]}, "if they are right")
    return TrajFlowError(f"Latitude and longitude look swapped: {evidence}.", swap, *[confirm] * can_be_right)


def are_real(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    return np.isfinite(lat) & np.isfinite(lon) & ((lat != 0) | (lon != 0))


def _inhabited(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    return np.array(
        [bool(zone) and not zone.startswith(("Etc/", "Antarctica/")) for zone in timezones_at(lat, lon)]
    )


def _own_name(crs: Any) -> str:
    """The name of a coordinate system that PROJ lacks and this module has, or else nothing."""
    name = re.sub(r"[\W_]", "", crs).upper() if isinstance(crs, str) else ""
    return name if name in SCALES or name in CHINESE else ""


def _crs(crs: Any) -> Any:
    import pyproj

    try:
        return pyproj.CRS.from_user_input(crs)
    except pyproj.exceptions.CRSError:
        raise TrajFlowError(
            f"Unknown coordinate system {crs!s:.80}.", Option("crs", None, "with a code such as EPSG:6677")
        ) from None
