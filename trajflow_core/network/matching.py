"""Map matching by a hidden Markov model (Newson and Krumm, 2009), with a state for being off the map.

A fix's states are the places on links near it. Costs are negative log likelihoods:

    emission    (DEGREES + 1) / 2 * log(1 + (distance / error)^2 / DEGREES), a Student t for GPS outliers
    transition  (cost of the cheapest path) / (LEAST_SCALE + SCALE_PER_METRE * distance between the fixes)

Transitions add up along a path, so one search from all of a fix's states finds Viterbi's next column.
"""

from typing import Any, NamedTuple

import numpy as np

from ..geo import earth
from ..geo.paths import Paths, norm
from ..runtime.compiled import inner, kernel
from ..runtime.parallel import in_slices
from ..runtime.ragged import offsets_of
from .graph import NEAR, Graph, nearest_edges
from .network import Network
from .profiles import BUS, ROAD
from .search import (
    MAX_LABELS,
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
    turn_costs,
)

# The error of a fix, in metres. It grows with the step, since maps draw fast roads coarsely.
LEAST_ERROR, ERROR_PER_METRE, MOST_ERROR = 8.0, 0.01, 32.0
DEGREES = 4.0
RADIUS = 8.0  # errors, within which a fix's edges lie
EDGES = 8  # at most, for each fix
LEAST_STEP = 30.0  # metres: nearer fixes say nothing new of the route
LEAST_SCALE, SCALE_PER_METRE = 40.0, 0.15
BEAM = 5.0  # a state that costs this much more than the best is dropped
# Off the map: a fix costs as one 3.5 errors from its link does, and each metre as this many on a link.
OFF_EMISSION, OFF_RATE, SWITCH_COST = 3.5, 1.6, 3.0
RIGHT_ANGLE, U_TURN = 20.0, 120.0  # metres
OFF_STATE: Any = np.int64(2 * EDGES)  # after those on links
PIECE = np.dtype([("link", np.int32), ("start", np.float32), ("end", np.float32), ("fix", np.int32)])


class Matches(NamedTuple):
    """The pieces of link that some trips travelled, in order. A piece off the map has the link OFF."""

    link: np.ndarray
    share: np.ndarray  # of its link that a piece covers
    metres: np.ndarray
    seconds: np.ndarray  # the time between two fixes is shared among pieces by their length
    offsets: np.ndarray  # of each trip's pieces


def prior_costs(network: Network, profile: int) -> Costs:
    """Before anything is learned. A metre costs 1 on the fastest, for drivers."""
    speed = network.free_speed(profile)
    rate = np.sqrt(np.maximum(60 / 3.6 / speed, 1)) if profile in (ROAD, BUS) else np.ones_like(speed)
    rate = np.where(network.allows(profile), rate, np.inf).astype(np.float32)
    return Costs(rate * network.length, turn_costs(RIGHT_ANGLE, U_TURN), profile)


def match(network: Network, profile: int, paths: Paths, time: np.ndarray) -> Matches:
    """The likeliest links of each trip. `time` is that of each of the paths' points."""
    graph, costs = network.graph, prior_costs(network, profile)

    def some(start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        return _match(graph, costs, new_search(graph), paths.points, paths.offsets[start : stop + 1])

    pieces, sizes = map(np.concatenate, zip(*in_slices(some, len(paths)), strict=True))
    offsets, link, fix = offsets_of(sizes), pieces["link"].copy(), pieces["fix"]
    # A step's pieces have the fix at which it ends. It began at the step before's, or the trip's first.
    is_new = np.diff(fix, prepend=-1) != 0
    step, last = np.cumsum(is_new) - 1, fix[is_new]
    first = np.maximum(np.r_[0, last][:-1], paths.offsets[np.searchsorted(paths.offsets, last, "right") - 1])
    chord = np.abs(paths.points[last] - paths.points[first]) * earth.ground_scale(paths.points[last])
    share = np.where(link == OFF, 0, pieces["end"] - pieces["start"])
    metres = np.where(link == OFF, chord[step], share * graph.length[link]) + 1e-3
    seconds = (time[last] - time[first])[step] * metres / np.bincount(step, metres)[step]
    return Matches(link, share, metres.astype(np.float32), seconds.astype(np.float32), offsets)


@kernel
def _match(
    graph: Graph, costs: Costs, search: Search, points: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    pieces, used, sizes = np.empty(1024, PIECE), 0, np.zeros(len(offsets) - 1, np.int64)
    near, states, scores = (
        np.empty(EDGES, NEAR),
        np.empty((2, OFF_STATE + 1), np.int64),
        np.empty((2, OFF_STATE + 1)),
    )
    fixes = np.empty(offsets[-1] - offsets[0], np.int32)
    for trip in range(len(sizes)):
        fix, last, before = offsets[trip], offsets[trip + 1] - 1, used
        while fix < last:  # once, unless a very long trip fills the labels
            label, count = _viterbi(graph, costs, search, points, fix, last, near, states, scores, fixes)
            fix, first = fixes[count - 1], used
            count += 1
            while search.labels[label].parent != NOBODY:
                if used == len(pieces):
                    pieces = np.concatenate((pieces, pieces))
                found, piece = search.labels[label], pieces[used]
                count -= found.target != NOBODY  # each step ends in a label with a target
                piece.link, piece.start, piece.end, piece.fix = (
                    found.link,
                    found.start,
                    found.end,
                    fixes[count - 1],
                )
                label, used = found.parent, used + (found.target != NOBODY or found.end > found.start)
            backwards = pieces[first:used].copy()
            for i in range(used - first):  # assigning to a slice takes seconds to compile
                pieces[used - 1 - i] = backwards[i]
        sizes[trip] = used - before
    return pieces[:used], sizes


@inner
def _viterbi(
    graph: Graph,
    costs: Costs,
    search: Search,
    points: np.ndarray,
    first: int,
    last: int,
    near: np.ndarray,
    states: np.ndarray,
    scores: np.ndarray,
    fixes: np.ndarray,
) -> tuple[int, int]:
    """The last label of the likeliest path, and how many `fixes` it has filled in."""
    search.counts[0].labels, count = 0, 0
    for fix in range(first, last + 1):
        scale = 1 / np.cosh(points[fix].imag / earth.RADIUS)
        metres = norm(points[fix] - points[fixes[count - 1]]) * scale if count else 0.0
        if first < fix < last and metres < LEAST_STEP:
            continue
        now, before = count & 1, ~count & 1
        if count == 0:  # a trip may begin anywhere, at no cost
            for state in range(OFF_STATE + 1):
                scores[before, state], states[before, state] = np.inf, NOBODY
            scores[before, OFF_STATE] = 0
        _advance(
            graph,
            costs,
            search,
            points,
            fix,
            scale,
            metres,
            near,
            states[before],
            scores[before],
            states[now],
            scores[now],
        )
        fixes[count] = fix
        count += 1
        if count > 1 and search.counts[0].labels > MAX_LABELS // 2:
            break
    best = 0
    for state in range(OFF_STATE + 1):
        if scores[~count & 1, state] < scores[~count & 1, best]:
            best = state
    return states[~count & 1, best], count


@inner
def _advance(
    graph: Graph,
    costs: Costs,
    search: Search,
    points: np.ndarray,
    fix: int,
    scale: float,
    metres: float,
    near: np.ndarray,
    sources: np.ndarray,
    source_scores: np.ndarray,
    states: np.ndarray,
    scores: np.ndarray,
) -> None:
    """One column of Viterbi's table: the label and the score of each of a fix's states."""
    unit = LEAST_SCALE + SCALE_PER_METRE * metres  # the search's costs are scores times this
    error = min(LEAST_ERROR + ERROR_PER_METRE * metres, MOST_ERROR) / scale
    edges = nearest_edges(graph, costs.link, points[fix], RADIUS * error, near)
    while edges and _emission(near[edges - 1].distance / error) > _emission(near[0].distance / error) + BEAM:
        edges -= 1
    goal = Goal(points[fix], near[edges - 1].distance if edges else 0.0, scale, points[:0], 0.0, 0.0)
    begin(search, OFF_STATE)

    # Steps off the map: from the best state to OFF_STATE, and from OFF_STATE to any.
    straight, best_on = OFF_RATE * metres / unit, 0
    for state in range(OFF_STATE):
        scores[state] = np.inf
        if source_scores[state] < source_scores[best_on]:
            best_on = state
    source = OFF_STATE if source_scores[OFF_STATE] <= source_scores[best_on] + SWITCH_COST else best_on
    leaving = source_scores[source] + SWITCH_COST * (source != OFF_STATE) + straight
    scores[OFF_STATE] = leaving + OFF_EMISSION
    off = states[OFF_STATE] = add_label(search, OFF, 0.0, 0.0, 0.0, sources[source], OFF_STATE)
    least = scores[OFF_STATE]
    for state in range(2 * edges):
        edge = near[state >> 1]
        link, share = 2 * edge.edge + (state & 1), abs((state & 1) - edge.share)
        if costs.link[link] == np.inf:
            continue
        emission = _emission(edge.distance / error)
        scores[state] = leaving + emission + SWITCH_COST * (sources[source] != NOBODY)
        joining = off if sources[source] != NOBODY else NOBODY
        states[state] = add_label(search, link, share, share, 0.0, joining, NOBODY)
        add_stop(search, link, share, unit * emission, state, 0.0)
        # GPS noise can seem to move a traveller back along a link.
        for earlier in range(OFF_STATE):
            if source_scores[earlier] < np.inf:
                was = search.labels[sources[earlier]]
                score = source_scores[earlier] + emission + 2 * (was.end - share) * graph.length[link] / unit
                if was.link == link and was.end > share and score < scores[state]:
                    scores[state], states[state] = (
                        score,
                        add_label(search, link, was.end, was.end, 0.0, sources[earlier], state),
                    )
        least = min(least, scores[state])

    for earlier in range(OFF_STATE if edges else 0):
        if source_scores[earlier] < np.inf:
            was = search.labels[sources[earlier]]
            enter(
                graph, costs, search, goal, was.link, was.end, unit * source_scores[earlier], sources[earlier]
            )
    while is_running(search) and search.queue[0].estimate < unit * (least + BEAM):
        number = pop(search)
        label = search.labels[number]
        if label.target == NOBODY:
            expand(graph, costs, search, goal, number)
        elif label.cost / unit < scores[label.target]:
            scores[label.target], states[label.target] = label.cost / unit, number
            least = min(least, scores[label.target])
    for state in range(OFF_STATE + 1):
        scores[state] = (
            scores[state] - least if scores[state] <= least + BEAM or state == OFF_STATE else np.inf
        )


@inner
def _emission(errors: float) -> float:
    return (DEGREES + 1) / 2 * np.log1p(errors**2 / DEGREES)
