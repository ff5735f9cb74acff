"""A distribution that is known exactly: rides 2 km east, which bend north by bike and south by car."""

import numpy as np
import pandas as pd

from trajflow_core import Trips
from trajflow_core.geo import earth

HOME = complex(earth.to_plane(0.2, 30.0))  # near the equator, where the plane's units are metres
FIXES = 21
BULGE = 600  # metres, give or take 100


def trips_along(curves, modes, seconds=600.0):
    """From (trips, fixes) points of the plane. Ten people share the trips, over many days."""
    count, fixes = curves.shape
    number = np.arange(count)
    table = pd.DataFrame({"trip_id": number, "mode": modes, "user_id": number % 10}).astype("str")
    time = 1.7e9 + 4321.0 * number[:, None] + np.linspace(0, seconds * np.ones(count), fixes, axis=1)
    return Trips(table, fixes * np.arange(count + 1), time.ravel(), *earth.from_plane(curves.ravel()), "UTC")


def bends(count, seed=0):
    random, along = np.random.default_rng(seed), np.linspace(0, 1, FIXES)
    north = np.arange(count) // 10 % 2 == 0
    bulge = np.where(north, 1, -1) * (BULGE + random.uniform(-100, 100, count))
    origin = HOME + random.uniform(-150, 150, (count, 2)) @ [1, 1j]
    curves = origin[:, None] + 2000 * along + 1j * bulge[:, None] * np.sin(np.pi * along)
    return trips_along(curves, np.where(north, "BIKE", "CAR"), np.where(north, 600.0, 200.0))
