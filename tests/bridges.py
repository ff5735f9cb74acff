"""A map whose right answers are known: a street that crosses a river, and another bridge to the north.

0+600j --- North Bridge --- 1500+600j
  |                             |
0 ------- 600 == 900 ------- 1500 --- 2000 ~~ Causeway ~~ 3000
        (Main Street, and Old Bridge)
"""

import numpy as np
import pandas as pd
import shapely
from maps import STREET, network_in
from town import MONDAY, assemble, degrees

SPEED = 10.0  # of every trip, and the streets' limit
ROADS = [
    ([-500, 0, 600], "Main Street"),
    ([600, 900], "Old Bridge"),
    ([900, 1500, 2000], "Main Street"),
    ([0, 600j], "West Road"),
    ([600j, 1500 + 600j], "North Bridge"),
    ([1500 + 600j, 1500], "=East, Road"),  # a formula to a spreadsheet
    ([2000, 3000], "Causeway"),
]
RAILWAY = ([-500 - 15j, 2000 - 15j], {"railway": "rail"})
EASTWARD, WESTWARD, NORTHWARD, ISLAND = [-500, 2000], [2000, -500], [-500, 0, 600j], [1500, 3000]


def network_of(folder):
    ways = [(points, STREET | {"name": name, "maxspeed": 36}) for points, name in ROADS]
    return network_in(folder, [*ways, RAILWAY])


def trips_along(*journeys):
    """Each is corners, an hour of departure, and perhaps a mode. There is a fix every 50 m, with no noise."""
    tracks = []
    for corners, hour, *_ in journeys:
        along = np.r_[0, np.cumsum(np.abs(np.diff(corners)))]
        metres = np.arange(0, along[-1] + 1, 50)
        tracks.append(
            (MONDAY + 3600 * hour + metres / SPEED, np.interp(metres, along, np.array(corners, complex)))
        )
    return assemble(tracks, [(*journey, "CAR")[2] for journey in journeys], ["someone"] * len(journeys))


def shape(kind, points):
    lon_lat = np.c_[degrees(points)[::-1]]
    return shapely.Point(lon_lat[0]) if kind is shapely.Point else kind(lon_lat)


def at(point, **columns):
    lat, lon = degrees([point])
    return pd.DataFrame({"lat": lat, "lon": lon, **columns})
