"""Quick routes through the simulated country, by A*."""

from heapq import heappop, heappush

import numpy as np

from ..geo import earth
from ..runtime.compiled import kernel
from ..runtime.parallel import in_slices
from ..runtime.ragged import offsets_of
from .country import Country
from .modes import REACH, SPEED

# The speed that A*'s heuristic assumes, by mode. It is below the fastest road's,
# which gives up the very best route for a far smaller search.
HEURISTIC_SPEED = np.array([4.8, 15, 22, 70, 120]) / 3.6


def routes(
    country: Country, origin: np.ndarray, destination: np.ndarray, mode: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each route's edges, last first, and their offsets. It is empty where the mode cannot get there."""
    scale = earth.ground_scale(country.points[origin])
    graph = (
        country.points,
        country.offsets,
        country.tail,
        country.head,
        country.road_class,
        country.weighted_length,
        country.delay,
    )
    parts = in_slices(
        search, len(origin), graph, origin, destination, mode, scale, SPEED, REACH, HEURISTIC_SPEED
    )
    edges, sizes = map(np.concatenate, zip(*parts, strict=True))
    return edges, offsets_of(sizes)


@kernel
def search(
    start: int,
    stop: int,
    graph: tuple[np.ndarray, ...],
    origins: np.ndarray,
    destinations: np.ndarray,
    modes: np.ndarray,
    scales: np.ndarray,
    speed: np.ndarray,
    reach: np.ndarray,
    heuristic_speed: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    points, offsets, tail, head, road_class, weighted_length, delay = graph
    seconds, arrived_by = np.empty(len(points)), np.empty(len(points), np.int64)
    # Marked with the trip's number, so that nothing needs clearing between trips.
    seen, settled = np.full(len(points), -1, np.int32), np.full(len(points), -1, np.int32)
    edges, sizes = [], np.zeros(stop - start, np.int64)
    for trip in range(start, stop):
        source, goal, mode = origins[trip], destinations[trip], modes[trip]
        seconds[source], seen[source] = 0, trip
        frontier = [(0.0, source)]
        while frontier and settled[goal] != trip:
            node = heappop(frontier)[1]
            if settled[node] == trip:
                continue
            settled[node] = trip
            from_ends = scales[trip] * min(distance(points, node, source), distance(points, node, goal))
            for edge in range(offsets[node], offsets[node + 1]):
                onward = head[edge]
                if (
                    settled[onward] == trip
                    or not speed[mode, road_class[edge]]
                    or from_ends > reach[mode, road_class[edge]]
                ):
                    continue
                cost = seconds[node] + weighted_length[edge] / speed[mode, road_class[edge]] + delay[edge]
                if seen[onward] != trip or cost < seconds[onward]:
                    seconds[onward], seen[onward], arrived_by[onward] = cost, trip, edge
                    heappush(
                        frontier,
                        (
                            cost + scales[trip] * distance(points, onward, goal) / heuristic_speed[mode],
                            onward,
                        ),
                    )
        node = goal
        while settled[goal] == trip and node != source:
            edges.append(arrived_by[node])
            sizes[trip - start] += 1
            node = tail[arrived_by[node]]
    return np.array(edges), sizes


@kernel
def distance(points: np.ndarray, a: int, b: int) -> float:
    offset = points[a] - points[b]
    return np.sqrt(offset.real**2 + offset.imag**2)
