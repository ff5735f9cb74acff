"""China's shifted coordinates, as WGS 84. The shift has no closed inverse, so it is undone by iteration."""

import numpy as np

AXIS, ECCENTRICITY_SQUARED = 6_378_245, 0.006693421622965943  # of Krasovsky's ellipsoid


def from_gcj02(lat: np.ndarray, lon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the system of Amap, Tencent and Didi, to within a centimetre."""
    in_china = (lat > 0.83) & (lat < 55.83) & (lon > 72) & (lon < 137.84)  # elsewhere there is no shift
    north, east = lat, lon
    for _ in range(3):
        up, across = _gcj02_shift(north, east)
        north, east = lat - up, lon - across
    return np.where(in_china, north, lat), np.where(in_china, east, lon)


def from_bd09(lat: np.ndarray, lon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From Baidu's system, which shifts GCJ-02 again, to within a metre."""
    x, y, frequency = lon - 0.0065, lat - 0.006, np.pi * 3000 / 180
    radius = np.hypot(x, y) - 2e-5 * np.sin(y * frequency)
    angle = np.arctan2(y, x) - 3e-6 * np.cos(x * frequency)
    north, east = from_gcj02(radius * np.sin(angle), radius * np.cos(angle))
    no_fix = (lat == 0) & (lon == 0)
    return np.where(no_fix, 0, north), np.where(no_fix, 0, east)


def _gcj02_shift(lat: np.ndarray, lon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Degrees that GCJ-02 adds to a latitude and a longitude."""

    def waves(degrees: np.ndarray, sizes: dict[float, float]) -> np.ndarray:
        return 2 / 3 * np.sum([size * np.sin(np.pi * degrees * rate) for rate, size in sizes.items()], axis=0)

    x, y = lon - 105, lat - 35
    both = 0.1 * x * y + waves(x, {6: 20, 2: 20})
    north = -100 + 2 * x + 3 * y + 0.2 * y**2 + 0.2 * np.sqrt(np.abs(x)) + both
    east = 300 + x + 2 * y + 0.1 * x**2 + 0.1 * np.sqrt(np.abs(x)) + both
    north += waves(y, {1: 20, 1 / 3: 40, 1 / 12: 160, 1 / 30: 320})
    east += waves(x, {1: 20, 1 / 3: 40, 1 / 12: 150, 1 / 30: 300})
    w = np.sqrt(1 - ECCENTRICITY_SQUARED * np.sin(np.radians(lat)) ** 2)
    meridian, parallel = AXIS * (1 - ECCENTRICITY_SQUARED) / w**3, AXIS / w * np.cos(np.radians(lat))
    return np.degrees(north / meridian), np.degrees(east / parallel)
