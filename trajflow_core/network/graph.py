"""A network as the flat arrays that kernels take, and finding the edges near a point."""

from typing import NamedTuple

import numpy as np

from ..geo import grid
from ..geo.grid import FINEST, code_at, find, key_of
from ..geo.paths import Paths, ground_distance, norm
from ..runtime.compiled import inner, kernel
from ..runtime.ragged import offsets_of, row_of

ANGLES = 256  # headings are whole numbers below this, anticlockwise from east
LEVEL = 2  # of the cells by which segments are looked up
CELL = FINEST * 2**LEVEL
BEGUN = 8  # added to a profile's bit in `bans`, for the first links of a longer banned sequence
NEAR = np.dtype([("edge", np.int32), ("share", np.float32), ("distance", np.float32)])


class Graph(NamedTuple):
    # By point. Segment i runs from point i to the next of the same edge.
    points: np.ndarray
    share: np.ndarray  # of its edge's length, from the tail
    edge_of: np.ndarray
    offsets: np.ndarray  # of each edge's points
    # By link.
    length: np.ndarray  # metres
    head: np.ndarray  # the node that it leads to
    head_point: np.ndarray
    heading: np.ndarray  # on leaving its tail; it arrives opposite to the heading of link ^ 1
    reach: np.ndarray  # see RoadClass
    # The links that leave each node.
    leaving: np.ndarray
    leaving_offsets: np.ndarray
    has_bans: np.ndarray  # by node: whether any of those links has some
    # For each link, the banned turns that end in it: profiles, count, and the links before it, last first.
    bans: np.ndarray
    ban_offsets: np.ndarray
    # The segments in each cell; see grid.Index.
    slots: np.ndarray
    tiles: np.ndarray
    segments: np.ndarray
    segment_offsets: np.ndarray


def graph_of(edges: Paths, tail: np.ndarray, reach: np.ndarray, banned_turns: list[list[int]]) -> Graph:
    """`tail` and `reach` are by link."""
    points, offsets = edges.points, edges.offsets
    share, length = _measure(points, offsets)
    first, last = offsets[:-1], offsets[1:] - 1
    starts = np.c_[points[first + 1] - points[first], points[last - 1] - points[last]].ravel()
    heading = (np.round(np.angle(starts) * (ANGLES / 2 / np.pi)).astype(np.int64) % ANGLES).astype(np.uint8)
    beginnings = [
        [profiles << BEGUN, *links[:size]]
        for profiles, *links in banned_turns
        for size in range(2, len(links))
    ]
    records = [
        (links[-1], [profiles, len(links) - 1, *links[-2::-1]])
        for profiles, *links in banned_turns + beginnings
    ]
    sizes = np.bincount([link for link, record in records for _ in record], minlength=len(tail))
    keys, segments = _cells_crossed(points, offsets)
    order = np.argsort(keys)
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return Graph(
        points,
        share,
        row_of(offsets).astype(np.int32),
        offsets,
        length.repeat(2),
        tail.reshape(-1, 2)[:, ::-1].astype(np.int32).ravel(),
        points[np.c_[last, first].ravel()],
        heading,
        reach,
        np.argsort(tail, kind="stable").astype(np.int32),
        offsets_of(np.bincount(tail)).astype(np.int32),
        np.bincount(tail, sizes) > 0,
        np.array([number for _, record in sorted(records) for number in record], np.int32),
        offsets_of(sizes).astype(np.int32),
        *grid.index_of(keys[order[firsts]]),
        segments[order],
        np.append(firsts, len(keys)),
    )


@kernel
def _measure(points: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    share, length = np.zeros(len(points), np.float32), np.empty(len(offsets) - 1, np.float32)
    for edge in range(len(length)):
        first, end = offsets[edge], offsets[edge + 1]
        for i in range(first + 1, end):
            share[i] = share[i - 1] + max(ground_distance(points[i - 1], points[i]), 0.01)
        length[edge] = share[end - 1]
        for i in range(first + 1, end):
            share[i] /= length[edge]
    return share, length


@kernel
def _cells_crossed(points: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a cell's key and a segment, from samples a quarter of a cell apart."""
    keys, segments = np.empty(0, np.int64), np.empty(0, np.int32)
    for filling in (False, True):
        count = 0
        for edge in range(len(offsets) - 1):
            for i in range(offsets[edge], offsets[edge + 1] - 1):
                step, before = points[i + 1] - points[i], -1
                samples = int(4 * norm(step) / CELL) + 1
                for sample in range(samples + 1):
                    key = key_of(code_at(points[i] + step * (sample / samples)), LEVEL, 0)
                    if key != before and filling:
                        keys[count], segments[count] = key, i
                    count, before = count + (key != before), key
        if not filling:
            keys, segments = np.empty(count, np.int64), np.empty(count, np.int32)
    return keys, segments


@inner
def nearest_edges(graph: Graph, cost: np.ndarray, point: complex, radius: float, found: np.ndarray) -> int:
    """Fill `found` (NEAR) with the nearest edges that have a link of finite cost, and say how many.

    `radius` and the distances are in the plane.
    """
    count, span = 0, radius + CELL / 8
    for column in range(
        int(np.floor((point.real - span) / CELL)), int(np.floor((point.real + span) / CELL)) + 1
    ):
        for row in range(
            int(np.floor((point.imag - span) / CELL)), int(np.floor((point.imag + span) / CELL)) + 1
        ):
            cell = find(
                graph.slots, graph.tiles, key_of(code_at(complex(column + 0.5, row + 0.5) * CELL), LEVEL, 0)
            )
            if cell < 0:
                continue
            for at in range(graph.segment_offsets[cell], graph.segment_offsets[cell + 1]):
                i = graph.segments[at]
                along, distance = projected(point, graph.points[i], graph.points[i + 1])
                if distance <= radius:
                    edge = graph.edge_of[i]
                    if min(cost[2 * edge], cost[2 * edge + 1]) < np.inf:
                        share = graph.share[i] + along * (graph.share[i + 1] - graph.share[i])
                        count = _insert(found, count, edge, share, distance)
    return count


@inner
def projected(point: complex, a: complex, b: complex) -> tuple[float, float]:
    """The share of the way from a to b that is nearest to a point, and the distance there."""
    along, squared = projected_squared(point, a, b)
    return along, np.sqrt(squared)


@inner
def projected_squared(point: complex, a: complex, b: complex) -> tuple[float, float]:
    x, y, east, north = point.real - a.real, point.imag - a.imag, b.real - a.real, b.imag - a.imag
    along = min(1.0, max(0.0, (x * east + y * north) / (east * east + north * north + 1e-12)))
    return along, (x - along * east) ** 2 + (y - along * north) ** 2


@inner
def _insert(found: np.ndarray, count: int, edge: int, share: float, distance: float) -> int:
    """Keep `found` sorted by distance, with each edge once."""
    at = 0
    while at < count and found[at].edge != edge:
        at += 1
    if at == count and count < len(found):
        count += 1
    else:
        at = min(at, count - 1)
        if found[at].distance <= distance:
            return count
    while at > 0 and found[at - 1].distance > distance:
        found[at].edge, found[at].share, found[at].distance = (
            found[at - 1].edge,
            found[at - 1].share,
            found[at - 1].distance,
        )
        at -= 1
    found[at].edge, found[at].share, found[at].distance = edge, share, distance
    return count
