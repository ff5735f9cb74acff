"""Coordinates as latitude and longitude, or a message saying why they cannot be."""

from typing import Any

import numpy as np
from tzfpy import get_tz

from ...errors import TrajFlowError


def from_crs(x: np.ndarray, y: np.ndarray, crs: Any) -> tuple[np.ndarray, np.ndarray]:
    """Latitude and longitude of eastings and northings."""
    import pyproj

    source = _crs(crs)
    if source.equals("OGC:CRS84", ignore_axis_order=True):
        return y, x
    lon, lat = pyproj.Transformer.from_crs(source, "OGC:CRS84", always_xy=True).transform(x, y)
    no_fix = (x == 0) & (y == 0)
    return np.where(no_fix, 0, lat), np.where(no_fix, 0, lon)


def x_is_north(crs: Any) -> bool:
    """Whether surveyors call the northing X, as in Japan's plane systems."""
    axis = _crs(crs).axis_info[0]
    return axis.abbrev == "X" and axis.direction == "north"


def check_degrees(lat: np.ndarray, lon: np.ndarray, names: tuple[str, str], confirmed: bool) -> None:
    """Refuse metres, and latitude and longitude in each other's place, by a few of these real positions."""
    lat, lon = (values[:: len(values) // 50 + 1] for values in (lat, lon))
    if not len(lat):
        return
    if np.mean((np.abs(lat) > 360) | (np.abs(lon) > 360) | (np.minimum(np.abs(lat), np.abs(lon)) > 90)) > 0.5:
        raise TrajFlowError(
            f"({lat[0]:.10g}, {lon[0]:.10g}) is not a latitude and a longitude in degrees. If these are "
            "metres, name their coordinate system with --crs, such as --crs EPSG:32654."
        )
    swap = "--column lat={1} --column lon={0}".format(*names)
    if np.mean(np.abs(lat) > 90) > 0.5:
        raise TrajFlowError(
            f"Latitude and longitude look swapped: {max(lat, key=abs):g} is no latitude. Give {swap}."
        )
    if not confirmed and not _inhabited(lat, lon).any() and _inhabited(lon, lat).all():
        raise TrajFlowError(
            f"Latitude and longitude look swapped: ({lat[0]:g}, {lon[0]:g}) is at sea or in Antarctica, "
            f"and ({lon[0]:g}, {lat[0]:g}) is on land. Give {swap}, or confirm them as they are with "
            "--column lat={} --column lon={}.".format(*names)
        )


def are_real(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    return np.isfinite(lat) & np.isfinite(lon) & ((lat != 0) | (lon != 0))


def timezones_at(lat: np.ndarray, lon: np.ndarray) -> list[str]:
    return [get_tz(east, north) for north, east in zip(lat, lon, strict=True)]


def _inhabited(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    return np.array(
        [bool(zone) and not zone.startswith(("Etc/", "Antarctica/")) for zone in timezones_at(lat, lon)]
    )


def _crs(crs: Any) -> Any:
    import pyproj

    try:
        return pyproj.CRS.from_user_input(crs)
    except pyproj.exceptions.CRSError:
        raise TrajFlowError(
            f"Unknown coordinate system {crs!s:.80}. Give one like --crs EPSG:6677."
        ) from None
