"""Drawing the flow's curves onto the atlas.

Stations stand a cell apart along a curve, each with lanes to its left and right. Dynamic programming
picks the cheapest way through them: cheap on busy cells that are travelled in that direction, and
dearer the farther it is from the curve. The result is the curve for a finer level. Every station
must be passed, so loops keep their length, and on an empty atlas the cheapest way is the curve.
"""

from typing import NamedTuple

import numpy as np

from ...geo.grid import CODE_BITS, FINEST, LEVEL_BITS, code_at, find, key_of, rows_among, tile_of
from ...geo.paths import Paths, distances_along, mirror_images, norm, points_at
from ...runtime.compiled import inner, kernel
from ...runtime.parallel import in_slices
from ...runtime.ragged import offsets_of
from .atlas import ANY_MODE, HEADINGS, LEVELS, Atlas, heading_of
from .sea import Sea, is_avoided

STATIONS, FEWER_STATIONS = 80, 40  # at most, at the first level; a sparse atlas is whole only in larger cells
WIDEST_CORRIDOR = 0.64
MOST_POINTS = 50_000  # about, in a route. One of thousands of kilometres stays at a coarser level.
FINE_REACH = 4  # lanes to each side at later levels
# What a pass counts for in each heading, by the turn from its own.
TURN_WEIGHTS = (1, 0.6, 0.15, 0.05, 0.05, 0.05, 0.15, 0.6)
TURNS = np.stack([np.roll(TURN_WEIGHTS, heading) for heading in range(HEADINGS)], dtype=np.float32)
FACTOR_STEP = 1 / 16
OTHER_MODES = 0.1, 3.0  # worth of a pass by any mode, and how many such passes count
PRIOR_PASSES = 0.01  # passes that a cell outside the atlas is worth
SEA_COST = 6.0  # of a step at sea, against one on land outside the atlas
SIDESTEP_COST = 1.2  # cost of a step square to the curve, against one along it

FRACTION_BITS = 24  # bits of a lane's place within its cell
CACHED_TILES = 16  # tiles along each side of the square that a search remembers
SPREAD = np.array([0, 1, 4, 5, 16, 17, 20, 21], np.uint8)  # three bits, ready to interleave as in `grid`
IN_TILE = (2 * SPREAD[:, None] + SPREAD).ravel()
# The atlas's index, and the tiles last looked up in it: a name, a mode's tile and the pooled one.
Index = tuple[np.ndarray, np.ndarray, np.ndarray]


class CellFactors(NamedTuple):
    """By which calibration found that some cells' costs must differ, for trips to load them rightly."""

    keys: np.ndarray
    steps: np.ndarray  # (cells, HEADINGS) int8: the logarithm, in FACTOR_STEPs


NO_FACTORS = CellFactors(np.zeros(0, np.int64), np.zeros((0, HEADINGS), np.int8))


class AtlasRouter:
    def __init__(self, atlas: Atlas, factors: CellFactors = NO_FACTORS) -> None:
        self.index, self.sea = atlas.index, Sea.around(atlas)
        # The cost of a step in each heading; row -1 is for a cell outside the atlas, and -2 for one at sea.
        self.costs = np.ones((len(atlas.keys) + 2, HEADINGS), np.float32)
        in_slices(_fill_costs, len(atlas.keys), atlas.keys, atlas.passes, TURNS, *self.index, self.costs)
        self.costs[rows_among(atlas.keys, factors.keys)] *= np.exp(FACTOR_STEP * factors.steps)
        self.costs[-2] = SEA_COST

    def follow(
        self, curves: np.ndarray, mode: np.ndarray, corridor: np.ndarray, stations: int = STATIONS
    ) -> tuple[Paths, np.ndarray]:
        """Routes near (trips, K) curves, with the same ends, and the share of each on the atlas.

        A step costs double at a trip's `corridor` times its curve's length from that curve.
        """
        points, sizes, on_atlas = _follow(
            curves, mode + 1, corridor, stations, self._new_index(), self.sea, self.costs
        )
        return Paths(points, offsets_of(sizes)), on_atlas

    def cheapest_images(self, curves: np.ndarray, mode: np.ndarray, corridor: np.ndarray) -> np.ndarray:
        """Of each curve's mirror images, the one whose route costs least.

        Few trips can teach a flow how far routes stray, but not to which side. The streets know that.
        """
        images, index = mirror_images(curves), self._new_index()
        totals = [_route_costs(image, mode + 1, corridor, index, self.sea, self.costs) for image in images]
        return images[np.argmin(totals, axis=0), np.arange(len(curves))]

    def knows(self, paths: Paths, mode: np.ndarray) -> np.ndarray:
        """A mask of the points that are on the atlas."""
        return _knows(paths.points, np.repeat(mode + 1, np.diff(paths.offsets)), self._new_index())

    def _new_index(self) -> Index:
        """With a memory of tiles of its own, for one thread."""
        return *self.index, np.full((CACHED_TILES**2, 3), -1)


@kernel
def _knows(points: np.ndarray, layers: np.ndarray, index: Index) -> np.ndarray:
    known = np.empty(len(points), np.bool_)
    for i in range(len(points)):
        known[i] = _misses(points[i : i + 1], 1, layers[i], index) == 0
    return known


@kernel
def _fill_costs(
    start: int,
    stop: int,
    keys: np.ndarray,
    passes: np.ndarray,
    turns: np.ndarray,
    slots: np.ndarray,
    tiles: np.ndarray,
    costs: np.ndarray,
) -> None:
    worth, most = OTHER_MODES
    for cell in range(start, stop):
        pool = find(slots, tiles, keys[cell] & (2 ** (CODE_BITS + LEVEL_BITS) - 1))  # the cell for ANY_MODE
        for heading in range(HEADINGS):
            own = pooled = 0.0
            for passed in range(HEADINGS):
                own += passes[cell, passed] * turns[passed, heading]
                pooled += passes[pool, passed] * turns[passed, heading]
            evidence = own * (pool != cell) + worth * min(pooled, most) * (pool >= 0)
            costs[cell, heading] = 1 / np.sqrt(1 + evidence / PRIOR_PASSES)


@kernel
def _follow(
    curves: np.ndarray,
    layers: np.ndarray,
    corridors: np.ndarray,
    stations: int,
    index: Index,
    sea: Sea,
    costs: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    routes, used = np.empty(1024, np.complex128), 0
    sizes, on_atlas = np.empty(len(curves), np.int64), np.empty(len(curves))
    for trip in range(len(curves)):
        layer, corridor = layers[trip], corridors[trip]
        route, level = _coarse_route(curves[trip], layer, corridor, stations, index, sea, costs)
        # A route that leaves the atlas, as over a river, looks once more, farther afield.
        if corridor < WIDEST_CORRIDOR and _misses(route, level, layer, index):
            route, level = _coarse_route(curves[trip], layer, WIDEST_CORRIDOR, stations, index, sea, costs)
        while level > 0 and 4 * len(route) < MOST_POINTS:
            level = max(0, level - 2)
            route = _snap(route, level, layer, FINE_REACH, float(FINE_REACH), index, sea, costs)
        if used + len(route) > len(routes):
            routes, earlier = np.empty(2 * (used + len(route)), np.complex128), routes
            for i in range(used):
                routes[i] = earlier[i]
        for point in route:
            routes[used] = point
            used += 1
        sizes[trip], on_atlas[trip] = len(route), 1 - _misses(route, 1, layer, index) / len(route)
    return routes[:used], sizes, on_atlas


@kernel
def _coarse_route(
    curve: np.ndarray, layer: int, corridor: float, stations: int, index: Index, sea: Sea, costs: np.ndarray
) -> tuple[np.ndarray, int]:
    """At the finest level that needs at most so many stations, and that level."""
    cells, level = distances_along(curve)[-1] / FINEST, 0
    while cells > stations and level < LEVELS - 1:
        cells, level = cells / 2, level + 1
    reach = int(min(0.25 + corridor / 2, 0.5) * min(cells, stations)) + 2
    return _snap(curve, level, layer, reach, corridor * cells + 1, index, sea, costs), level


@kernel
def _route_costs(
    curves: np.ndarray, layers: np.ndarray, corridors: np.ndarray, index: Index, sea: Sea, costs: np.ndarray
) -> np.ndarray:
    totals, stations = np.zeros(len(curves)), FEWER_STATIONS
    for trip in range(len(curves)):
        route, level = _coarse_route(curves[trip], layers[trip], corridors[trip], stations, index, sea, costs)
        for i in range(1, len(route)):
            step, middle = route[i] - route[i - 1], (route[i] + route[i - 1]) / 2
            cell = middle / (FINEST * (1 << level))
            row = _row_at(int(np.floor(cell.real)), int(np.floor(cell.imag)), level, layers[trip], index)
            if row < 0 and is_avoided(sea, middle, layers[trip]):
                row = -2
            totals[trip] += costs[row, heading_of(step)] * norm(step)
    return totals


@inner
def _row_at(column: int, row: int, level: int, layer: int, index: Index) -> int:
    """The atlas's row for a cell in a mode, or else in any mode, or else -1."""
    slots, tiles, recent = index
    name = ((layer << LEVEL_BITS | level) + 1 << 48) + (column >> 3 << 24) + (row >> 3)
    entry = (column >> 3 & CACHED_TILES - 1) * CACHED_TILES + (row >> 3 & CACHED_TILES - 1)
    if recent[entry, 0] != name:
        code = code_at(complex(column + 0.5, row + 0.5) * (FINEST * (1 << level)))
        recent[entry, 0] = name
        recent[entry, 1] = _unsigned(tile_of(slots, key_of(code, level, layer)), len(tiles))
        recent[entry, 2] = _unsigned(tile_of(slots, key_of(code, level, ANY_MODE)), len(tiles))
    cell = IN_TILE[(row & 7) << 3 | column & 7]
    # The pooled layer comes first in the atlas, so the greater row is the mode's own, if it has one.
    return max(tiles[np.uint64(recent[entry, 1]), cell], tiles[np.uint64(recent[entry, 2]), cell])


@inner
def _unsigned(row: int, rows: int) -> int:
    """An index that may be negative, made fit to use without a test of its sign."""
    return row + (row < 0) * rows


@inner
def _misses(route: np.ndarray, level: int, layer: int, index: Index) -> int:
    misses, scale = 0, 1 / (FINEST * (1 << level))
    for i in range(len(route)):
        column, row = int(np.floor(route[i].real * scale)), int(np.floor(route[i].imag * scale))
        misses += _row_at(column, row, level, layer, index) < 0
    return misses


@kernel
def _snap(
    curve: np.ndarray,
    level: int,
    layer: int,
    reach: int,
    corridor: float,
    index: Index,
    sea: Sea,
    costs: np.ndarray,
) -> np.ndarray:
    width = FINEST * (1 << level)
    count, lanes = int(distances_along(curve)[-1] / width) + 2, 2 * reach + 1
    stations = points_at(curve, np.linspace(0, 1, count))
    left = np.empty(count, np.complex128)  # from one lane to the next
    for i in range(count):
        # Looking far ahead and behind keeps the lanes of neighbouring stations from crossing.
        ahead = stations[min(i + 2 * reach, count - 1)] - stations[max(i - 2 * reach, 0)]
        left[i] = complex(-ahead.imag, ahead.real) * (width / max(norm(ahead), 1e-9))
    penalty = np.empty(lanes, np.float32)
    for lane in range(lanes):
        penalty[lane] = 1 + ((lane - reach) / corridor) ** 2
    # How each position is best reached: -1, 0 or 1 lanes over from the station before, or -2 or 2
    # for a sidestep from the next lane of the same station.
    came_from = np.empty((count, lanes), np.int8)
    # The least cost to each lane of this station and of the one before, padded by a lane each side.
    best, rows = np.full((2, lanes + 2), np.inf, np.float32), np.empty(lanes, np.uint32)
    best[1, reach + 1] = 0
    _search(stations, left, penalty, level, layer, index, sea, costs, best, rows, came_from)
    return _trace_back(stations, left, came_from)


@inner
def _search(
    stations: np.ndarray,
    left: np.ndarray,
    penalty: np.ndarray,
    level: int,
    layer: int,
    index: Index,
    sea: Sea,
    costs: np.ndarray,
    best: np.ndarray,
    rows: np.ndarray,
    came_from: np.ndarray,
) -> None:
    reach, scale = len(penalty) // 2, 1 / (FINEST * (1 << level))
    for i in range(len(stations)):
        edge, across = (
            (stations[i] - reach * left[i]) * (scale * 2**FRACTION_BITS),
            left[i] * (scale * 2**FRACTION_BITS),
        )
        x, y, east, north = int(edge.real), int(edge.imag), int(across.real), int(across.imag)
        for lane in range(len(rows)):
            row = _row_at(
                x + lane * east >> FRACTION_BITS, y + lane * north >> FRACTION_BITS, level, layer, index
            )
            if row < 0 and is_avoided(sea, stations[i] + (lane - reach) * left[i], layer):
                row = -2
            rows[lane] = _unsigned(row, len(costs))
        last = max(i - 1, 0)
        fan = (left[i] - left[last]) * scale
        step = (stations[i] - stations[last]) * scale - reach * fan
        heading = heading_of(complex(left[i].imag, -left[i].real))
        _advance(best[~i & 1], best[i & 1], came_from[i], rows, costs, penalty, heading, step, fan, i == 0)


@inner
def _advance(
    before: np.ndarray,
    best: np.ndarray,
    came_from: np.ndarray,
    rows: np.ndarray,
    costs: np.ndarray,
    penalty: np.ndarray,
    heading: int,
    first_step: complex,
    fan: complex,
    starting: bool,
) -> None:
    """One station on. The step to its first lane is `first_step`, and `fan` more to each next one.

    Choices are made by arithmetic, since a processor cannot predict them.
    """
    lanes, one, sideways = len(rows), np.float32(1), np.float32(SIDESTEP_COST)
    step, widening = np.complex64(first_step), np.complex64(fan)
    barred = np.float32(np.inf if starting else 0)  # at the origin, lanes change by sidesteps alone
    spent, least = (
        before[lanes // 2 + 1],
        np.float32(np.inf),
    )  # less `spent`, sums stay small enough for 32 bits
    for lane in range(lanes):
        squared = max(one, step.real * step.real + step.imag * step.imag)  # a bend's inside is no short cut
        step += widening
        straight, slant = penalty[lane] * np.sqrt(squared), penalty[lane] * np.sqrt(squared + one) + barred
        row = rows[lane]
        ahead = before[lane + 1] + straight * costs[row, heading % HEADINGS]
        leftwards = before[lane] + slant * costs[row, (heading + 1) % HEADINGS]
        rightwards = before[lane + 2] + slant * costs[row, (heading - 1) % HEADINGS]
        sidestep = least + sideways * penalty[lane] * costs[row, (heading + 2) % HEADINGS]
        move, least = -int(leftwards < ahead), min(ahead, leftwards)
        move, least = move + (rightwards < least) * (1 - move), min(least, rightwards) - spent
        move, least = move + (sidestep < least) * (-2 - move), min(least, sidestep)
        came_from[lane], best[lane + 1] = move, least
    for back in range(1, lanes):
        lane = lanes - 1 - back
        sidestep = least + sideways * penalty[lane] * costs[rows[lane], (heading - 2) % HEADINGS]
        came_from[lane] += (sidestep < best[lane + 1]) * (2 - came_from[lane])
        least = best[lane + 1] = min(best[lane + 1], sidestep)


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
