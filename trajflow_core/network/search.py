"""The A* search over links that matching and routing share.

States are links rather than nodes, so that turns can be priced and banned. A label is one way of reaching
a state; following `parent` gives the path. Targets are places part-way along links at which a path may stop.
"""

from typing import Any, NamedTuple

import numpy as np

from ..geo.paths import norm
from ..runtime.compiled import inner
from .graph import ANGLES, BEGUN, Graph, projected_squared

# Numba compiles a function anew for each type of argument, and each plain integer constant is a type.
OFF: Any = np.int64(-1)  # in place of a link: off the network
NOBODY: Any = np.int64(-1)  # no label, or no target
LABEL = np.dtype(
    [
        ("link", np.int32),
        ("start", np.float32),  # the shares of the link between which it is travelled
        ("end", np.float32),
        ("cost", np.float32),
        ("parent", np.int32),
        ("target", np.int32),  # that it stops at, or NOBODY
    ]
)
# What one search knows of a link. It holds only while `search` is its number, so nothing is cleared.
VISIT = np.dtype([("search", np.int32), ("weight", np.float32), ("least", np.float32), ("stop", np.int32)])
# Likewise of a node: the cost from which a path that arrives is of no use, since an earlier one can turn
# any way but straight back for less. So a U-turn stands in for a small loop that comes back the same way.
ARRIVAL = np.dtype([("search", np.int32), ("limit", np.float32)])
STOP = np.dtype(
    [
        ("target", np.int32),
        ("share", np.float32),
        ("cost", np.float32),
        ("estimate", np.float32),
        ("next", np.int32),
    ]
)
ENTRY = np.dtype([("estimate", np.float32), ("label", np.int32)])
COUNTS = np.dtype([("search", np.int32), ("labels", np.int64), ("queued", np.int32), ("stops", np.int32)])
# Beyond this distance from the goal, A* expects a driver to be on fast roads, which cost this share less.
# If it expected more than they cost, it would take the first that it found and never try a second.
LOCAL_METRES, FAST_SAVING = 2500.0, 0.55
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, which mixes the bits of a product
MAX_LABELS, MAX_TARGETS, MAX_STOPS = 4_000_000, 4096, 32_768
SPARE_LABELS = 50_000  # more than any one step of a search adds


class Costs(NamedTuple):
    """What a profile or a mode pays, in metres of a typical link."""

    link: np.ndarray  # float32; infinite where it may not go
    turn: np.ndarray  # float32, by the angle in 1 / ANGLES of a circle; the last is for turning straight back
    profile: int
    # Each trip finds each link dearer or cheaper by up to this share, so that equal ways share their trips.
    spread: float = 0.0


class Goal(NamedTuple):
    """Where one search is heading. Distances are in the plane."""

    point: complex
    radius: float  # within which its targets lie
    rate: float  # the cost that the search hopes to pay for each unit of distance
    # A link costs 1 + (distance from `curve` / `corridor`)^2 times as much, if there is a curve,
    curve: np.ndarray
    corridor: float
    # and 1 + (distance from the curve's nearer end) * `hierarchy` / (its class's reach) times as much.
    hierarchy: float


class Search(NamedTuple):
    labels: np.ndarray
    queue: np.ndarray  # a binary heap
    visits: np.ndarray
    arrivals: np.ndarray
    stops: np.ndarray  # the targets on each link, as linked lists
    least: np.ndarray  # the least cost to each target so far
    counts: np.ndarray  # one record


def new_search(graph: Graph) -> Search:
    """Memory for one thread. Pages that a search never reaches are never touched."""
    return Search(
        np.empty(MAX_LABELS, LABEL),
        np.empty(MAX_LABELS, ENTRY),
        np.zeros(len(graph.length), VISIT),
        np.zeros(len(graph.has_bans), ARRIVAL),
        np.empty(MAX_STOPS, STOP),
        np.empty(MAX_TARGETS, np.float32),
        np.zeros(1, COUNTS),
    )


def turn_costs(right_angle: float, u_turn: float) -> np.ndarray:
    angle = 2 * np.pi * np.arange(ANGLES) / ANGLES
    return np.append(right_angle * (1 - np.cos(angle)), u_turn).astype(np.float32)


@inner
def begin(search: Search, targets: int) -> None:
    """Start another search. The labels stay, so that it can go on from paths that earlier ones found."""
    counts = search.counts[0]
    counts.search, counts.queued, counts.stops = counts.search + 1, 0, 0
    for target in range(targets):
        search.least[target] = np.inf


@inner
def is_running(search: Search) -> bool:
    return search.counts[0].queued > 0 and search.counts[0].labels < MAX_LABELS - SPARE_LABELS


@inner
def add_label(
    search: Search, link: int, start: float, end: float, cost: float, parent: int, target: int
) -> int:
    number = search.counts[0].labels
    label = search.labels[number]
    label.link, label.start, label.end, label.cost, label.parent, label.target = (
        link,
        start,
        end,
        cost,
        parent,
        target,
    )
    search.counts[0].labels += 1
    return number


@inner
def push(search: Search, estimate: float, label: int) -> None:
    queue, at = search.queue, search.counts[0].queued
    search.counts[0].queued += 1
    while at > 0 and queue[(at - 1) >> 1].estimate > estimate:
        above = (at - 1) >> 1
        queue[at].estimate, queue[at].label = queue[above].estimate, queue[above].label
        at = above
    queue[at].estimate, queue[at].label = estimate, label


@inner
def pop(search: Search) -> int:
    queue, size = search.queue, search.counts[0].queued - 1
    search.counts[0].queued = size
    first, estimate, label, at = queue[0].label, queue[size].estimate, queue[size].label, 0
    while 2 * at + 1 < size:
        below = 2 * at + 1
        below += queue[below + 1].estimate < queue[below].estimate
        if queue[below].estimate >= estimate:
            break
        queue[at].estimate, queue[at].label = queue[below].estimate, queue[below].label
        at = below
    queue[at].estimate, queue[at].label = estimate, label
    return np.int64(first)  # type: ignore[return-value]


@inner
def remaining(goal: Goal, point: complex) -> float:
    """A*'s estimate of the cost from a point on."""
    distance = max(0.0, norm(point - goal.point) - goal.radius)
    far = max(0.0, distance - LOCAL_METRES / goal.hierarchy) if goal.hierarchy else 0.0
    return goal.rate * (distance - FAST_SAVING * far)


@inner
def _visit(search: Search, link: int) -> None:
    visit = search.visits[link]
    if visit.search != search.counts[0].search:
        visit.search, visit.weight, visit.least, visit.stop = search.counts[0].search, 0, np.inf, NOBODY


@inner
def add_stop(search: Search, link: int, share: float, cost: float, target: int, estimate: float) -> None:
    """Let a path reach a target from a share of the way along a link, for a further cost.

    `estimate` is A*'s, of the cost from the target on.
    """
    _visit(search, link)
    stop = search.stops[search.counts[0].stops]
    stop.target, stop.share, stop.cost, stop.next = target, share, cost, search.visits[link].stop
    stop.estimate = estimate
    search.visits[link].stop = search.counts[0].stops
    search.counts[0].stops += 1


@inner
def reach_target(
    search: Search,
    link: int,
    start: float,
    end: float,
    cost: float,
    parent: int,
    target: int,
    estimate: float,
) -> None:
    if cost < search.least[target]:
        search.least[target] = cost
        push(search, cost + estimate, add_label(search, link, start, end, cost, parent, target))


@inner
def enter(
    graph: Graph, costs: Costs, search: Search, goal: Goal, link: int, start: float, cost: float, parent: int
) -> None:
    """Travel a link from a share of the way along it: to each target ahead, and to its head."""
    _visit(search, link)
    visit = search.visits[link]
    if visit.weight == 0:
        visit.weight = costs.link[link] * _penalty(graph, goal, link) * _random_factor(costs, goal, link)
    at = visit.stop
    while at != NOBODY:
        stop = search.stops[at]
        if stop.share >= start:
            total = cost + (stop.share - start) * visit.weight + stop.cost
            reach_target(search, link, start, stop.share, total, parent, stop.target, stop.estimate)
        at = stop.next
    cost += (1 - start) * visit.weight
    node = graph.head[link]
    if cost < min(visit.least, _limit(search, node)):
        label = add_label(search, link, start, 1.0, cost, parent, NOBODY)
        # A path that has begun a banned sequence cannot go everywhere, so it rules out no dearer one.
        if not _is_banned(graph, costs.profile + BEGUN, search, parent, link):
            visit.least = search.labels[label].cost
        if not graph.has_bans[node]:
            arrival = search.arrivals[node]
            arrival.limit = min(_limit(search, node), cost + costs.turn[ANGLES // 2])
            arrival.search = search.counts[0].search
        push(search, cost + remaining(goal, graph.head_point[link]), label)


@inner
def _limit(search: Search, node: int) -> Any:
    arrival = search.arrivals[node]
    return arrival.limit if arrival.search == search.counts[0].search else np.float32(np.inf)


@inner
def expand(graph: Graph, costs: Costs, search: Search, goal: Goal, number: int) -> None:
    """Take each allowed turn at the head of a label's link, unless the link has been reached more cheaply."""
    label = search.labels[number]
    link, node = label.link, graph.head[label.link]
    if label.cost > min(search.visits[link].least, _limit(search, node)):
        return
    if label.cost == search.visits[link].least:
        search.visits[link].least = -1  # settled
    arriving = graph.heading[link ^ 1] + ANGLES // 2
    for at in range(graph.leaving_offsets[node], graph.leaving_offsets[node + 1]):
        onward = graph.leaving[at]
        turn = ANGLES if onward == link ^ 1 else (graph.heading[onward] - arriving) & (ANGLES - 1)
        cost = label.cost + costs.turn[turn]
        least = cost + costs.link[onward] * (1 - costs.spread)
        # A link that this search has seen may have targets on it, wherever it leads.
        is_seen = search.visits[onward].search == search.counts[0].search
        if least < (np.inf if is_seen else _limit(search, graph.head[onward])) and not (
            graph.has_bans[node] and _is_banned(graph, costs.profile, search, number, onward)
        ):
            enter(graph, costs, search, goal, onward, 0.0, cost, number)


@inner
def _penalty(graph: Graph, goal: Goal, link: int) -> float:
    curve = goal.curve
    if len(curve) == 0:
        return 1.0
    both, squared = graph.head_point[link] + graph.head_point[link ^ 1], np.inf
    middle = complex(both.real / 2, both.imag / 2)
    for i in range(len(curve) - 1):
        squared = min(squared, projected_squared(middle, curve[i], curve[i + 1])[1])
    from_ends = min(norm(middle - curve[0]), norm(middle - curve[-1]))
    return (1 + squared / goal.corridor**2) * (1 + from_ends * goal.hierarchy / graph.reach[link])


@inner
def _random_factor(costs: Costs, goal: Goal, link: int) -> float:
    """From a hash of the link and of the trip, which its corridor's exact width tells from any other."""
    mixed = (np.uint64(link) + np.uint64(min(goal.corridor, 1e12) * 1e6)) * GOLDEN
    mixed = (mixed ^ mixed >> np.uint64(32)) * GOLDEN
    return 1 + costs.spread * (np.int64(mixed) / 2.0**63)


@inner
def _is_banned(graph: Graph, profile: int, search: Search, last: int, onward: int) -> bool:
    """Whether the path to a label, and then a link, end in a banned turn."""
    at = graph.ban_offsets[onward]
    while at < graph.ban_offsets[onward + 1]:
        count, label, followed = graph.bans[at + 1], last, 0
        while (
            followed < count
            and label != NOBODY
            and search.labels[label].link == graph.bans[at + 2 + followed]
        ):
            while label != NOBODY and search.labels[label].link == graph.bans[at + 2 + followed]:
                label = search.labels[label].parent  # a link may be travelled in several pieces
            followed += 1
        if followed == count and graph.bans[at] >> profile & 1:
            return True
        at += 2 + count
    return False
