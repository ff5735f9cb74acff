"""The atlas and the link model, from their releases."""

from typing import NamedTuple

import numpy as np

from ...errors import Option, TrajFlowError
from ...geo import grid
from ...model.atlas import Atlas
from ...model.atlas.atlas import ANY_MODE, BYTE_VALUES, HEADINGS, LEVELS, to_bytes
from ...model.links import LinkModel, link_model
from ...model.links.groups import PERIODS, group_keys, period_keys
from ...network import Network
from ...network.search import turn_costs
from ...privacy.accountant import Noisy
from ...runtime.groups import groups_of
from ..links import PACE, POPULARITY, RIGHT_ANGLE, U_TURN, normalised
from ..traversals import USUAL_COVERAGE
from .estimation import Population, posterior_mean, speed_ratio
from .movement import Movement
from .quadtree import MOST_CELLS, Cells, children, neighbours
from .queries import Queries

LEAST_STREET = 0.3  # sigmas, for a cell to be in the atlas
SPEED_LEVEL = 4
LINK_METRES = 120.0  # about, to tell how many links a trip takes


def learn_atlas(
    queries: Queries,
    share: float,
    levels: list[Cells],
    population: Population,
    movement: Movement,
    length: float,
) -> Atlas:
    """`length` is the mean trip's, in the plane. The cells have no headings: those would halve the signal."""
    layers = []
    for cells in levels:
        kept = cells.values > LEAST_STREET * cells.sigma
        each_trip = max(1, length / (grid.FINEST * 2**cells.level))
        layers.append(Cells(cells.keys[kept], population.counts(cells.values[kept], each_trip), 0))
    layers = [cells for cells in layers if len(cells.keys)]
    every = {cells.level: cells for cells in layers}
    for cells in layers:
        if cells.level - 1 not in every and cells.level > 0:
            every[cells.level - 1] = _finer(cells, every.get(cells.level - 2))
    if layers:
        every[LEVELS - 1] = _coarser(layers[0])
    keys, passes = (
        np.concatenate([np.zeros(0, kind), *(cells[at] for cells in every.values())])
        for at, kind in enumerate((np.int64, float))
    )

    asked = np.sort(keys[grid.parts_of(keys)[1] == SPEED_LEVEL])
    ratios = Cells(
        asked, speed_ratio(queries.street_speeds(share, SPEED_LEVEL, asked, movement.mode_speeds)), 0
    )
    ratio = np.where(grid.parts_of(keys)[1] <= SPEED_LEVEL, ratios.at(keys), 0) if len(asked) else 0 * passes
    speed = movement.mode_speeds[grid.parts_of(keys)[2] - 1] * np.where(ratio > 0, ratio, 1)

    if len(movement.speeds) > 1:
        code, level, _ = grid.parts_of(keys)
        pooled, cell = np.unique(grid.key_of(code, level, ANY_MODE), return_inverse=True)
        keys, passes, speed = (
            np.r_[keys, pooled],
            np.r_[passes, np.bincount(cell, passes)],
            np.r_[speed, 1 + 0 * pooled],
        )
    order = np.argsort(keys)
    by_heading = np.maximum(to_bytes(passes[order] / HEADINGS), 1)[:, None].repeat(HEADINGS, axis=1)
    return Atlas(keys[order], BYTE_VALUES[by_heading], BYTE_VALUES[to_bytes(speed[order])])


def _coarser(cells: Cells) -> Cells:
    """A pass through a cell crosses about two of its children."""
    code, level, layer = grid.parts_of(cells.keys)
    keys, parent = np.unique(grid.key_of(code, level + 1, layer), return_inverse=True)
    return Cells(keys, np.bincount(parent, cells.values) / 2, 0)


def _finer(cells: Cells, below: Cells | None) -> Cells:
    """The level under a released one: divided as the next released level is, or as the neighbours are."""
    keys = children(cells.keys, cells.level - 1)
    if below:
        weight = _coarser(below).at(keys) + 0.02 * cells.at(keys)
    else:
        weight = cells.at(neighbours(keys).ravel()).reshape(-1, len(keys)).mean(axis=0) ** 2
    weight = weight.reshape(-1, 4)
    return Cells(keys, 2 * cells.at(keys) * (weight / weight.sum(axis=1, keepdims=True)).ravel(), 0)


class LinkRelease(NamedTuple):
    keys: np.ndarray  # mode * links + link
    noisy: Noisy
    population: Population
    each_trip: float  # links

    def passes(self, guess: np.ndarray) -> np.ndarray:
        """(modes, links) estimates, given a guess in any unit. Links outside the release keep the guess."""
        total = self.population.trips * self.each_trip
        guess = guess * total / max(guess.sum(), 1e-9)
        rooted = self.population.rooted(guess.ravel()[self.keys], self.each_trip)
        passes = guess.copy()
        passes.flat[self.keys] = self.population.counts(posterior_mean(self.noisy, rooted), self.each_trip)
        return passes


def learn_link_model(
    queries: Queries,
    shares: dict[str, float],
    network: Network,
    profiles: list[int],
    levels: list[Cells],
    population: Population,
    movement: Movement,
    metres: float,
) -> tuple[LinkModel, LinkRelease, np.ndarray]:
    """The model, the release to calibrate it to, and (modes, links) passes. `metres` is the mean trip's."""
    queries.match_to(network, profiles)
    off, on = np.maximum(queries.coverage(shares["coverage"]).values.T, 0)
    prior = 4 * queries.sigma(shares["coverage"])
    coverage = ((on + prior * USUAL_COVERAGE) / (on + off + prior)).clip(0.05, 0.99)

    allowed = np.stack([network.allows(profile) for profile in profiles])
    if not allowed.any():
        raise TrajFlowError(
            "This map has no way for any mode that stood out of the noise.",
            Option("network"),
            Option("profiles"),
        )
    groups = group_keys(network, np.arange(len(network.length)))
    area, code = np.zeros(allowed.shape), grid.codes_at(network.graph.head_point)
    for cells in levels[:2]:
        area += np.stack([cells.at(grid.key_of(code, 0, mode + 1)) for mode in range(len(profiles))]) / max(
            cells.values.max(), 1e-9
        )
    free = np.stack([network.free_speed(profile) for profile in profiles])
    guess = allowed * (area + 1e-3) * free / free.mean(axis=1, keepdims=True)
    keys = np.sort(np.argsort(-guess.ravel(), kind="stable")[: min(MOST_CELLS, allowed.sum())])
    release = LinkRelease(
        keys, queries.links(shares["links"], keys), population, max(1, metres / LINK_METRES)
    )
    guess = _by_group(release, guess, groups[1:4])
    passes = release.passes(release.population.counts(guess, release.each_trip))
    # A street runs on, so the links before and after say much of it.
    passes = release.passes(0.25 * passes.sum() * guess / guess.sum() + _along_streets(network, passes))

    speed = (
        free
        * (movement.mode_speeds / np.average(free, axis=1, weights=passes * network.length + 1e-9))[:, None]
    )
    speed = speed * _speed_ratios(queries, shares["link speeds"], groups, speed)
    rate = np.where(allowed, (passes + 1e-3 * passes.mean() + 1e-9) ** -POPULARITY * speed**-PACE, np.inf)
    mode, period = np.indices((len(profiles), PERIODS)).reshape(2, -1)
    model = LinkModel(
        network,
        np.array(profiles),
        link_model.to_bytes(
            np.stack([normalised(*pair) for pair in zip(rate, passes * network.length + 1e-9, strict=True)])
        ),
        np.stack([turn_costs(RIGHT_ANGLE, U_TURN)] * len(profiles)),
        coverage,
        link_model.to_bytes(np.where(allowed, speed, 1)),
        period_keys(0 * mode, 0, mode, period),
        link_model.to_bytes(movement.period_factors.ravel()),
    )
    return model, release, passes


def _by_group(release: LinkRelease, guess: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The guess, scaled to the release in each of some nested groups of links as far as the noise allows."""
    (values, sigma), (mode, link) = release.noisy, np.divmod(release.keys, guess.shape[1])
    fitted = guess.ravel()[release.keys]
    fitted = fitted * (scale := max(values @ fitted, sigma * np.linalg.norm(fitted)) / (fitted @ fitted))
    for keys in groups:
        group = groups_of(mode, keys[link])[0]
        factor = (np.bincount(group, values * fitted) + 2 * sigma**2) / (
            np.bincount(group, fitted**2) + 2 * sigma**2
        )
        fitted = fitted * factor.clip(0.1, 10)[group]
    guess = guess * scale
    guess.flat[release.keys] = fitted
    return guess


def _along_streets(network: Network, passes: np.ndarray) -> np.ndarray:
    """The mean of the passes on the links that lead straight into and out of each."""
    graph, links = network.graph, np.arange(len(network.length))
    sizes = np.diff(graph.leaving_offsets)[graph.head]
    before = links.repeat(sizes)
    after = graph.leaving[
        graph.leaving_offsets[graph.head].repeat(sizes)
        + np.arange(len(before))
        - (np.cumsum(sizes) - sizes).repeat(sizes)
    ]
    straight = np.abs((graph.heading[after] - graph.heading[before ^ 1]).astype(int) - 128) < 24
    one, other = np.r_[before[straight], after[straight]], np.r_[after[straight], before[straight]]
    count = np.bincount(one, minlength=len(links)).clip(1)
    return np.stack([np.bincount(one, own[other], len(links)) / count * (own > 0) for own in passes])


def _speed_ratios(queries: Queries, share: float, groups: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """(modes, links), from one release by road class and area, shrunk to the class."""
    group, first = groups_of(groups[2])
    noisy, road_class = queries.link_speeds(share, group, usual), groups[1, first]
    ratios = np.ones(noisy.values.shape[:2])
    for mode, values in enumerate(noisy.values):
        for this in np.unique(road_class):
            # Groups that hold only noise would drown the class's sum.
            clear = values[(road_class == this) & (values.sum(axis=1) > 4.5 * noisy.sigma)]
            ratios[mode, road_class == this] = speed_ratio(
                Noisy(clear.sum(axis=0), noisy.sigma * max(len(clear), 1) ** 0.5)
            )
    return (speed_ratio(noisy, ratios, 0.25))[:, group]
