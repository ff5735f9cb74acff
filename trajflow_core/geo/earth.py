"""Positions and distances on a spherical Earth. Angles are degrees, lengths metres."""

import numpy as np
from numpy.typing import ArrayLike

RADIUS = 6_371_008.8
EQUATOR = 2 * np.pi * RADIUS
MAX_LATITUDE = 89.9  # the plane has no room for the poles themselves


def distance(lat1: ArrayLike, lon1: ArrayLike, lat2: ArrayLike, lon2: ArrayLike) -> np.ndarray:
    """Great-circle distance."""
    a, b, east = np.radians(lat1), np.radians(lat2), np.radians(np.subtract(lon2, lon1))
    haversine = np.sin((b - a) / 2) ** 2 + np.cos(a) * np.cos(b) * np.sin(east / 2) ** 2
    return 2 * RADIUS * np.arcsin(np.sqrt(np.minimum(haversine, 1)))


def to_space(lat: ArrayLike, lon: ArrayLike) -> np.ndarray:
    """(..., 3) coordinates from the Earth's centre, in which near distances are Euclidean."""
    north, east = np.radians(lat), np.radians(lon)
    across = np.cos(north)
    return RADIUS * np.stack([across * np.cos(east), across * np.sin(east), np.sin(north)], axis=-1)


def to_plane(lat: ArrayLike, lon: ArrayLike) -> np.ndarray:
    """Mercator coordinates as east + i north. They keep angles, so shapes are true at any latitude."""
    north = np.radians(np.clip(lat, -MAX_LATITUDE, MAX_LATITUDE))
    return RADIUS * (np.radians(lon) + 1j * np.arcsinh(np.tan(north)))


def from_plane(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Latitude and longitude of points in the plane."""
    east = wrapped(points).real
    return np.degrees(np.arctan(np.sinh(points.imag / RADIUS))), np.degrees(east / RADIUS)


def wrapped(offsets: np.ndarray) -> np.ndarray:
    """Offsets in the plane taken the short way round, across the antimeridian if need be."""
    return offsets - EQUATOR * np.round(offsets.real / EQUATOR)


def ground_scale(points: np.ndarray) -> np.ndarray:
    """Metres on the ground per unit of the plane, at these points."""
    return 1 / np.cosh(points.imag / RADIUS)
