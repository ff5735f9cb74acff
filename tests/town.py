"""A made-up town whose right answers are known: a street grid, and a river with one bridge."""

import numpy as np
import pandas as pd

from trajflow_core import Requests, Trips, train

LAT, LON = 48.0, 11.0
BLOCK = 300  # metres
BLOCKS = 10
RIVER = 1350  # runs north to south, this far east
BRIDGE = 1500  # crosses it this far north
SPEEDS = {"CAR": 9.0, "WALK": 1.4}
MONDAY = pd.Timestamp("2024-04-01", tz="Europe/Berlin").timestamp()


def degrees(points):
    """Latitude and longitude of east + i north, in metres from the town's corner."""
    points = np.asarray(points, complex)
    return LAT + points.imag / 111_195, LON + points.real / (111_195 * np.cos(np.radians(LAT)))


def metres(trips):
    return (trips.lon - LON) * 111_195 * np.cos(np.radians(LAT)) + 1j * (trips.lat - LAT) * 111_195


def paths(trips):
    return np.split(metres(trips), trips.offsets[1:-1])


def drive(corners, depart, speed, random, every=10.0):
    """Times and points along corners, with a little noise."""
    corners = np.asarray(corners, complex)
    along = np.r_[0, np.cumsum(np.abs(np.diff(corners)))]
    seconds = np.linspace(0, every * (count := max(2, round(along[-1] / speed / every))), count + 1)
    points = np.interp(seconds / seconds[-1] * along[-1], along, corners)
    return depart + seconds, points + random.normal(0, 3, (len(points), 2)) @ [1, 1j]


def assemble(tracks, modes, users):
    time, points = (np.concatenate(column) for column in zip(*tracks, strict=True))
    table = pd.DataFrame({"trip_id": range(len(tracks)), "mode": modes, "user_id": users}).astype("str")
    offsets = np.cumsum([0] + [len(track[0]) for track in tracks])
    return Trips(table, offsets, time, *degrees(points), "Europe/Berlin")


def joined(*parts):
    trips = Trips.concat(parts)
    trips.table["trip_id"] = trips.table.index.astype("str")
    return trips


def town(count=1500, people=60, seed=0):
    """People leave at about 08:00 on weekdays and 14:00 at weekends, and walk only short ways."""
    random = np.random.default_rng(seed)
    tracks, modes = [], []
    while len(tracks) < count:
        a, b = BLOCK * (random.integers(0, BLOCKS + 1, (2, 2)) @ [1, 1j])
        if a == b:
            continue
        across = (a.real < RIVER) != (b.real < RIVER)
        north = BRIDGE if across else a.imag
        modes.append("WALK" if abs(b - a) < 700 and not across else "CAR")
        day = random.integers(14)
        depart = MONDAY + 86400 * day + round(3600 * random.normal(14 if day % 7 >= 5 else 8, 0.7))
        speed = SPEEDS[modes[-1]] * random.lognormal(0, 0.1)
        tracks.append(drive([a, a.real + 1j * north, b.real + 1j * north, b], depart, speed, random))
    return assemble(tracks, modes, [f"resident-{n}" for n in random.integers(people, size=count)])


def trained(trips, steps=500, output=None, privacy=False, minutes=1000, tuning=False, **options):
    """The steps end it and the clock never does, so a busy machine gives the same weights."""
    settings = {"steps": steps, "width": 96, "tuning": tuning}
    return train(trips, output, privacy=privacy, minutes=minutes, settings=settings, **options)


def journey(origin, destination, count=1, **columns):
    lat, lon = degrees([origin, destination])
    ends = {
        "origin_lat": lat[:1],
        "origin_lon": lon[:1],
        "destination_lat": lat[1:],
        "destination_lon": lon[1:],
    }
    return Requests.of(**ends, **columns).repeat(count)


def off_street(points):
    """Metres from the nearest line of the grid."""
    x, y = (np.abs((axis + BLOCK / 2) % BLOCK - BLOCK / 2) for axis in (points.real, points.imag))
    return np.minimum(x, y)
