"""Drawing the flow's curves onto the atlas.

Stations stand a cell apart along a curve, each with lanes to its left and right. Dynamic programming
picks the cheapest way through them: cheap on busy cells that are travelled in that direction, and
dearer the farther it is from the curve. The result is the curve for a finer level. Every station
must be passed, so loops keep their length, and on an empty atlas the cheapest way is the curve.
"""

import numpy as np

from ..compiled import in_parallel, kernel
from ..harmonize.paths import Paths, distances_along, norm, points_at
from ..ragged import offsets_of
from . import grid
from .atlas import ANY_MODE, HEADINGS, LEVELS, Atlas, heading_of
from .grid import FINEST, code_at, find, key_of

STATIONS = 80  # at most, at the first level
LONG_LEASH = 0.64
FINE_REACH = 4  # lanes to each side at later levels
SPILL = (1, 0.6, 0.15, 0.05, 0.05, 0.05, 0.15, 0.6)  # support that a pass lends to each turn from its heading
OTHER_MODES = 0.5, 3.0  # worth of a pass by any mode, and how many such passes count
EMPTY = 0.01  # passes that a cell outside the atlas is worth
SIDESTEP = 1.2  # cost of a step square to the curve, against one along it


class Router:
    def __init__(self, atlas: Atlas) -> None:
        support = atlas.passes @ np.stack([np.roll(SPILL, h) for h in range(HEADINGS)], dtype=np.float32)
        code, level, layer = grid.parts_of(atlas.keys)
        nothing = np.zeros((1, HEADINGS), np.float32)
        worth, most = OTHER_MODES
        pooled = np.r_[support, nothing][grid.rows_among(atlas.keys, key_of(code, level, ANY_MODE))]
        support = support * (layer != ANY_MODE)[:, None] + worth * np.minimum(pooled, most)
        # (cells + 1, HEADINGS) cost of a step; row -1 is for a cell outside the atlas.
        self.costs = (1 + np.r_[support, nothing] / EMPTY) ** -0.5
        self.index = atlas.index

    def follow(self, curves: np.ndarray, mode: np.ndarray, leash: float) -> tuple[Paths, np.ndarray]:
        """Routes near (trips, K) curves, with the same ends, and the share of each on the atlas.

        A step costs double at `leash` times the curve's length from it.
        """
        sizes, on_atlas = np.empty(len(curves), np.int64), np.empty(len(curves))
        parts = in_parallel(
            _follow, len(curves), curves, mode + 1, leash, *self.index, self.costs, sizes, on_atlas
        )
        return Paths(np.concatenate(parts), offsets_of(sizes)), on_atlas


@kernel
def _follow(
    start: int,
    stop: int,
    curves: np.ndarray,
    layers: np.ndarray,
    leash: float,
    slots: np.ndarray,
    tiles: np.ndarray,
    costs: np.ndarray,
    sizes: np.ndarray,
    on_atlas: np.ndarray,
) -> np.ndarray:
    routes, used = np.empty(1024, np.complex128), 0
    for trip in range(start, stop):
        route, layer = curves[trip], layers[trip]
        cells, level = distances_along(route)[-1] / FINEST, 0
        while cells > STATIONS and level < LEVELS - 1:
            cells, level = cells / 2, level + 1
        # A route that leaves the atlas, as over a river, looks once more, farther afield.
        for slack in (leash, max(leash, LONG_LEASH)):
            reach = int(min(0.25 + slack / 2, 0.5) * min(cells, STATIONS)) + 2
            route = _snap(curves[trip], level, layer, reach, slack * cells + 1, slots, tiles, costs)
            if slack >= LONG_LEASH or _misses(route, level, layer, slots, tiles) == 0:
                break
        while level > 0:
            level = max(0, level - 2)
            route = _snap(route, level, layer, FINE_REACH, float(FINE_REACH), slots, tiles, costs)
        if used + len(route) > len(routes):
            routes, earlier = np.empty(2 * (used + len(route)), np.complex128), routes
            for i in range(used):
                routes[i] = earlier[i]
        for point in route:
            routes[used] = point
            used += 1
        sizes[trip], on_atlas[trip] = len(route), 1 - _misses(route, 1, layer, slots, tiles) / len(route)
    return routes[:used]


@kernel
def _row_at(point: complex, level: int, layer: int, slots: np.ndarray, tiles: np.ndarray) -> int:
    code = code_at(point)
    row = find(slots, tiles, key_of(code, level, layer))
    return row if row >= 0 else find(slots, tiles, key_of(code, level, ANY_MODE))


@kernel
def _misses(route: np.ndarray, level: int, layer: int, slots: np.ndarray, tiles: np.ndarray) -> int:
    misses = 0
    for point in route:
        misses += _row_at(point, level, layer, slots, tiles) < 0
    return misses


@kernel
def _snap(
    curve: np.ndarray,
    level: int,
    layer: int,
    reach: int,
    leash: float,
    slots: np.ndarray,
    tiles: np.ndarray,
    costs: np.ndarray,
) -> np.ndarray:
    width = FINEST * 2**level
    count, lanes = int(distances_along(curve)[-1] / width) + 2, 2 * reach + 1
    stations = points_at(curve, np.linspace(0, 1, count))
    left = np.empty(count, np.complex128)  # from one lane to the next
    # How each position is best reached: -1, 0 or 1 lanes over from the station before, or -2 or 2
    # for a sidestep from the next lane of the same station.
    came_from = np.zeros((count, lanes), np.int8)
    best, before = np.full(lanes + 2, np.inf), np.full(lanes + 2, np.inf)  # padded by a lane each side
    best[reach + 1] = 0
    rows, pull = np.empty(lanes, np.int64), np.empty(lanes)
    for lane in range(lanes):
        pull[lane] = 1 + ((lane - reach) / leash) ** 2
    for i in range(count):
        # Looking far ahead and behind keeps the lanes of neighbouring stations from crossing.
        ahead = stations[min(i + 2 * reach, count - 1)] - stations[max(i - 2 * reach, 0)]
        left[i] = ahead * (1j * width / max(norm(ahead), 1e-9))
        heading = heading_of(ahead)
        for lane in range(lanes):
            rows[lane] = _row_at(stations[i] + (lane - reach) * left[i], level, layer, slots, tiles)
        if i > 0:
            best, before = before, best
            advance, fan = (stations[i] - stations[i - 1]) / width, (left[i] - left[i - 1]) / width
            for lane in range(lanes):
                step = advance + (lane - reach) * fan
                squared = max(1.0, step.real**2 + step.imag**2)  # the inside of a bend is no short cut
                least = np.inf
                for move in (0, -1, 1):
                    cost = (
                        np.sqrt(squared + move * move)
                        * pull[lane]
                        * costs[rows[lane], (heading - move) % HEADINGS]
                    )
                    if before[lane + 1 + move] + cost < least:
                        least, came_from[i, lane] = before[lane + 1 + move] + cost, move
                best[lane + 1] = least
        for move in (-1, 1):
            for lane in range(0 if move < 0 else lanes - 1, lanes if move < 0 else -1, -move):
                cost = SIDESTEP * pull[lane] * costs[rows[lane], (heading - 2 * move) % HEADINGS]
                if best[lane + 1 + move] + cost < best[lane + 1]:
                    best[lane + 1], came_from[i, lane] = best[lane + 1 + move] + cost, 2 * move
    return _trace_back(stations, left, came_from)


@kernel
def _trace_back(stations: np.ndarray, left: np.ndarray, came_from: np.ndarray) -> np.ndarray:
    """The cheapest way, with its stairs smoothed."""
    route, middle = np.empty(came_from.size, np.complex128), came_from.shape[1] // 2
    i, lane, first = len(stations) - 1, middle, len(route)
    while i >= 0:
        first -= 1
        route[first] = stations[i] + (lane - middle) * left[i]
        move = came_from[i, lane]
        lane += np.sign(move)
        i -= abs(move) < 2
    previous = route[first]
    for i in range(first + 1, len(route) - 1):
        previous, route[i] = route[i], (previous + 2 * route[i] + route[i + 1]) * 0.25
    return route[first:]
