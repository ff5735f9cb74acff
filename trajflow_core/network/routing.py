"""Routes on a network that keep near a curve, and go on where the map does not.

Each trip comes with a guide: a whole path from its origin to its destination that needs no map. The search
may follow the guide, at a price, and step between it and the links beside it. So a route joins the network
when it can, and bridges a hole or goes past the map's edge along the guide.
"""

from typing import Any, NamedTuple

import numpy as np

from ..geo import earth
from ..geo.paths import Paths, distances_along, norm
from ..runtime.compiled import inner, kernel
from ..runtime.ragged import offsets_of
from .graph import ANGLES, NEAR, Graph, nearest_edges
from .network import Network
from .profiles import BUS, ROAD
from .routes import Routes
from .search import (
    MAX_TARGETS,
    NOBODY,
    OFF,
    Costs,
    Goal,
    Search,
    add_label,
    add_stop,
    begin,
    enter,
    expand,
    is_running,
    new_search,
    pop,
    push,
    reach_target,
    remaining,
)

RADIUS, EDGES = 50.0, 4  # metres within which the guide connects to edges, and to how many
FARTHEST = 3000.0  # metres, to which the radius at a trip's ends may grow until it holds an edge
SPACING = 20  # connections lie this many times nearer to each other than to the nearer end
LOOP_METRES = 600.0  # a shorter stretch is judged as if it were this long
# A*'s guess at the cost of a metre, and on a driver's local streets. Some links cost less, which trades a
# little for speed.
EXPECTED_RATE, LOCAL_RATE = 0.8, 1.0
MISS_RATE = 3.0  # the cost of each metre by which a loop falls short of its turning point
LAG = 0.25  # of a road class's reach: how far behind the search a road of that class is still tried
MAX_CONNECTIONS = MAX_TARGETS // 2
EITHER_WAY = -1  # in place of the direction that a trip faces
FIRST: Any = np.int64(0)  # connection, and target; see OFF for its type


class OffRoad(NamedTuple):
    """What following the guide costs, and how closely it must be followed."""

    rate: float  # for each metre
    rejoining: float  # for each return to the network after leaving it
    # A route must pass the guide's point if going by way of it makes a stretch longer by this share.
    least_loop: float = 0.25


class Guides(NamedTuple):
    points: np.ndarray
    offsets: np.ndarray
    weight: np.ndarray  # by which the off-road rate is multiplied at each point


def route(
    network: Network,
    costs: Costs,
    off_road: OffRoad,
    guides: Guides,
    curves: np.ndarray,
    facing: np.ndarray,
    corridor: np.ndarray | float,
    prefer_main_roads: bool = True,
) -> Routes:
    """A link costs double at `corridor` times a curve's length from it. `curves` are (trips, K) points.

    `facing` is for each trip the direction of its first edge, 0 or 1, in which it sets off without a U-turn.
    `prefer_main_roads` makes minor roads cost a driver more far from both ends; see RoadClass.
    """
    graph, hierarchy = network.graph, float(prefer_main_roads and costs.profile in (ROAD, BUS))
    points, link, sizes = _route(
        graph,
        costs,
        new_search(graph),
        off_road,
        guides,
        curves,
        facing,
        np.full(len(curves), corridor),
        hierarchy,
    )
    return Routes(Paths(points, offsets_of(sizes)), link)


class Connections(NamedTuple):
    """Points of one guide at which a route may join or leave the network."""

    at: np.ndarray  # their positions in the guide
    along: np.ndarray  # weighted metres
    edges: np.ndarray  # (connections, EDGES) of NEAR, with distances in weighted metres
    edge_count: np.ndarray
    estimates: np.ndarray  # A*'s, of the cost from each to the end of the leg
    scale: float  # metres for each unit of the plane


@kernel
def _route(
    graph: Graph,
    costs: Costs,
    search: Search,
    off_road: OffRoad,
    guides: Guides,
    curves: np.ndarray,
    facing: np.ndarray,
    corridor: np.ndarray,
    hierarchy: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    points, links, used = np.empty(1024, np.complex128), np.empty(1024, np.int32), 0
    sizes = np.empty(len(curves), np.int64)
    for trip in range(len(curves)):
        own, curve = slice(guides.offsets[trip], guides.offsets[trip + 1]), curves[trip]
        guide = guides.points[own]
        scale = 1 / np.cosh(guide[len(guide) // 2].imag / earth.RADIUS)
        connections = _connect(graph, costs, guide, guides.weight[own], scale)
        width = corridor[trip] * distances_along(curve)[-1] + RADIUS
        rate = min(LOCAL_RATE if hierarchy else EXPECTED_RATE, off_road.rate)
        goal = Goal(guide[-1], 0.0, scale * rate, curve, width, hierarchy * scale)
        search.counts[0].labels, first = 0, FIRST
        label = add_label(search, OFF, 0.0, 0.0, 0.0, NOBODY, FIRST)
        for last in _turning_points(guide[connections.at], scale, off_road.least_loop):
            label, first = (
                _search_leg(
                    graph, costs, search, off_road, guide, connections, goal, label, first, last, facing[trip]
                ),
                last,
            )
        path, path_links = _traced(graph, search, guide, connections.at, label)
        while used + len(path) > len(points):
            points, links = np.concatenate((points, points)), np.concatenate((links, links))
        for i in range(len(path)):
            points[used + i], links[used + i] = path[i], path_links[i]
        used, sizes[trip] = used + len(path), len(path)
    return points[:used], links[:used], sizes


@kernel
def _connect(graph: Graph, costs: Costs, guide: np.ndarray, weight: np.ndarray, scale: float) -> Connections:
    along, chosen = distances_along(guide) * scale, [0]
    for i in range(1, len(guide) - 1):
        apart = RADIUS + min(along[i], along[-1] - along[i]) / SPACING
        if along[i] - along[chosen[-1]] >= apart and len(chosen) < MAX_CONNECTIONS - 1:
            chosen.append(i)
    chosen.append(len(guide) - 1)
    at = np.array(chosen)
    edges, count = np.empty((len(at), EDGES), NEAR), np.zeros(len(at), np.int64)
    for c in range(len(at)):
        radius, most = RADIUS, min(FARTHEST, along[-1] / 2) if c in (0, len(at) - 1) else 0.0
        while True:
            count[c] = nearest_edges(graph, costs.link, guide[at[c]], radius / scale, edges[c])
            radius *= 2
            if count[c] or radius > most:
                break
        for k in range(count[c]):
            # Beyond the radius, the straight line must not be a cheaper way than the guide.
            metres = edges[c, k].distance * scale
            edges[c, k].distance = (metres + max(0.0, metres - RADIUS)) * weight[at[c]]
    weighted = np.zeros(len(guide))
    for i in range(1, len(guide)):
        weighted[i] = weighted[i - 1] + (along[i] - along[i - 1]) * weight[i]
    return Connections(at, weighted[at], edges, count, np.empty(len(at)), scale)


@kernel
def _turning_points(points: np.ndarray, scale: float, least_loop: float) -> list[int]:
    """The points, in order and with the last, that a route must pass for its loops to keep their length."""
    found, waiting = [0][:0], [(0, len(points) - 1)]
    while waiting:
        first, last = waiting.pop()
        direct = norm(points[last] - points[first])
        longest, turn = direct + least_loop * max(direct, LOOP_METRES / scale), -1
        for i in range(first + 1, last):
            through = norm(points[i] - points[first]) + norm(points[last] - points[i])
            if through > longest:
                longest, turn = through, i
        if turn < 0:
            found.append(last)
        else:
            waiting += [(turn, last), (first, turn)]
    return found


@inner
def _aimed(
    goal: Goal, guide: np.ndarray, connections: Connections, rate: float, first: int, last: int
) -> Goal:
    """The goal of a leg. It fills in the connections' estimates.

    The last leg heads for the best place to leave the network. Every route pays for the rest, so the
    estimates leave that out.
    """
    at, along, edges, count, estimates, scale = connections
    exit_at, unavoidable = last, rate * (along[last] - along[first]) * (last == len(at) - 1)
    for c in range(first, last + 1):
        if count[c] and rate * (edges[c, 0].distance + along[last] - along[c]) < unavoidable:
            exit_at, unavoidable = c, rate * (edges[c, 0].distance + along[last] - along[c])
    goal = Goal(guide[at[exit_at]], RADIUS / scale, goal.rate, goal.curve, goal.corridor, goal.hierarchy)
    for c in range(first, last + 1):
        estimates[c] = min(remaining(goal, guide[at[c]]), rate * (along[last] - along[c]) - unavoidable)
    return goal


@inner
def _search_leg(
    graph: Graph,
    costs: Costs,
    search: Search,
    off_road: OffRoad,
    guide: np.ndarray,
    connections: Connections,
    toward: Goal,
    source: int,
    first: int,
    last: int,
    facing: int,
) -> int:
    """From a label, the cheapest way to a connection: its label, or NOBODY if the search grows too large.

    Connection c is the target 2c until the route has been on the network, and 2c + 1 after.
    """
    if source == NOBODY:
        return NOBODY
    at, along, edges, count, estimates, scale = connections
    rate, is_final = off_road.rate, last == len(at) - 1
    goal = _aimed(toward, guide, connections, rate, first, last)
    begin(search, 2 * len(at))
    for c in range(first, last + 1):
        for side in range(2 * count[c]):
            edge = edges[c, side >> 1]
            add_stop(
                search,
                2 * edge.edge + (side & 1),
                abs((side & 1) - edge.share),
                rate * edge.distance,
                2 * c + 1,
                estimates[c],
            )
    was = search.labels[source]
    if was.target == NOBODY:
        enter(graph, costs, search, goal, was.link, 1.0, 0.0, source)
        aside = rate * scale * norm(graph.head_point[was.link] - guide[at[first]])
        reach_target(search, OFF, 0.0, 0.0, aside, source, 2 * first + 1, estimates[first])
    else:
        reach_target(search, OFF, 0.0, 0.0, 0.0, source, was.target, estimates[first])

    best, least = NOBODY, np.inf  # among the ways of ending a leg that is not the last on a link
    nearest = np.inf  # metres from the leg's end, of any link so far
    while is_running(search) and search.queue[0].estimate < least:
        estimate, number = search.queue[0].estimate, pop(search)
        label = search.labels[number]
        if label.target == NOBODY:
            short_by = scale * norm(graph.head_point[label.link] - guide[at[last]])
            nearest = min(nearest, short_by)
            # A minor road that the search has left far behind waits, or a long drive would try every street.
            if goal.hierarchy and short_by - nearest > LAG * graph.reach[label.link]:
                later = label.cost + rate / 2 * short_by  # still ahead of going off the network
                if later > 1.001 * estimate:
                    push(search, later, number)
                    continue
            if not is_final and label.cost + MISS_RATE * short_by < least:
                best, least = number, label.cost + MISS_RATE * short_by
            expand(graph, costs, search, goal, number)
        elif label.cost <= search.least[label.target]:
            c = label.target >> 1
            if c == last:
                if is_final or label.link == OFF:
                    return number
                continue
            onward = label.cost + rate * (along[c + 1] - along[c])
            reach_target(search, OFF, 0.0, 0.0, onward, number, label.target + 2, estimates[c + 1])
            for side in range(2 * count[c]):
                edge = edges[c, side >> 1]
                link: Any = np.int32(2 * edge.edge + (side & 1))
                if costs.link[link] < np.inf:
                    cost = label.cost + rate * edge.distance + off_road.rejoining * (label.target & 1)
                    cost += costs.turn[ANGLES] * (c == 0 and facing == 1 - (side & 1))
                    enter(graph, costs, search, goal, link, abs((side & 1) - edge.share), cost, number)
    return best


@kernel
def _traced(
    graph: Graph, search: Search, guide: np.ndarray, at: np.ndarray, last: int
) -> tuple[np.ndarray, np.ndarray]:
    """The points of the path to a label, and the link from each on. Without a label it is the guide."""
    if last == NOBODY:
        return guide.copy(), np.full(len(guide), OFF, np.int32)
    chain = [last]
    while search.labels[chain[-1]].parent != NOBODY:
        chain.append(search.labels[chain[-1]].parent)
    points, links, reached = [guide[0]], [OFF], 0
    for number in chain[::-1]:
        label = search.labels[number]
        if label.link != OFF and label.end > label.start:
            if len(points) > 1:  # the same junction again, or a point of the guide that would be a spur
                points.pop()
                links.pop()
            _add_stretch(graph, label.link, label.start, label.end, points, links)
            reached = -1
        elif label.link == OFF:
            until = at[label.target >> 1]
            for i in range(reached + 1 if reached >= 0 else until, until + 1):
                points.append(guide[i])
                links.append(OFF)
            reached = until
        if label.link != OFF and label.target != NOBODY:
            reached = at[label.target >> 1]
            points.append(guide[reached])
            links.append(OFF)
    return np.array(points), np.array(links).astype(np.int32)


@kernel
def _add_stretch(
    graph: Graph, link: int, start: float, end: float, points: list[complex], links: list[int]
) -> None:
    """Add the points of a link between two shares of it. The last leads nowhere yet."""
    first, last = graph.offsets[link >> 1], graph.offsets[(link >> 1) + 1] - 1
    for step in range(last - first):
        a, b = (last - step, last - step - 1) if link & 1 else (first + step, first + step + 1)
        low, high = abs((link & 1) - graph.share[a]), abs((link & 1) - graph.share[b])
        if high > start and low < end:
            along = (graph.points[b] - graph.points[a]) / (high - low)
            points.append(graph.points[a] + along * max(0.0, start - low))
            links.append(link)
            if high >= end:
                points.append(graph.points[a] + along * (end - low))
                links.append(OFF)
