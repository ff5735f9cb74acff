"""Where generated trips may begin and end."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...geo import grid
from ...geo.grid import FINEST, WORLD, code_at
from ...geo.paths import norm
from ...runtime.compiled import kernel
from ..atlas.atlas import Atlas

COARSEST_WITHOUT_STREETS = (
    4  # the coarsest level at which an end may fall anywhere in a cell that has no street
)
NO_STREETS = np.zeros(0, np.int64)
TRIES = 256  # to find two ends at the right distance


@dataclass(frozen=True, eq=False)
class EndpointDistribution:
    """Squares, with a weight in each layer: 2 * mode for origins, and the next for destinations."""

    codes: np.ndarray  # sorted, of each square's first finest cell
    corner: np.ndarray
    width: np.ndarray
    cumulative: np.ndarray  # (layers, squares + 1) of the weights, from 0

    @staticmethod
    def on_atlas(
        end_keys: np.ndarray, end_weights: np.ndarray, layers: int, atlas: Atlas
    ) -> "EndpointDistribution":
        streets = atlas.street_cells()
        return EndpointDistribution.of(
            end_keys, end_weights, layers, streets, lambda mode: np.sqrt(atlas.passes_at(streets, mode)) + 0.5
        )

    @staticmethod
    def of(
        end_keys: np.ndarray,
        end_weights: np.ndarray,
        layers: int,
        streets: np.ndarray = NO_STREETS,
        attraction_for: Callable[[int], np.ndarray] = lambda mode: NO_STREETS,
    ) -> "EndpointDistribution":
        """Spread each cell's ends over the streets within it, or else over the whole cell.

        `streets` are sorted codes of finest cells, and a mode's attraction says how likely an end is on each.
        """
        code, level, layer = grid.parts_of(end_keys)
        first, last = np.searchsorted(streets, [code, code + (1 << 2 * level)])
        bare = (first == last) & (level <= max(COARSEST_WITHOUT_STREETS, level.min()))
        codes, levels = np.r_[streets, code[bare]], np.r_[0 * streets, level[bare]]
        order, cumulative = np.argsort(codes, kind="stable"), np.zeros((layers, len(codes) + 1))
        for this in range(layers):
            if this % 2 == 0:
                attraction = attraction_for(this // 2)
                within = np.diff(np.r_[0, np.cumsum(attraction)][[first, last]], axis=0)[0]
            # A mode with no shared ends of its own borrows those of the others.
            weight = end_weights * np.where(layer == this, 1, 1e-6)
            density = np.divide(weight, within, out=np.zeros(len(weight)), where=first < last)
            size = len(streets) + 1
            edges = np.bincount(first, density, size) - np.bincount(last, density, size)
            weights = np.r_[np.cumsum(edges)[:-1] * attraction, weight[bare]][order]
            weights *= weights > 1e-4 * weights.max() / len(weights)
            np.cumsum(weights / weights.sum(), out=cumulative[this, 1:])
        return EndpointDistribution(
            codes[order], grid.corners(codes[order]), FINEST * 2.0 ** levels[order], cumulative
        )

    def anywhere(self, layer: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """The code of a square drawn for each layer."""
        chance, codes = random.random(len(layer)), np.empty(len(layer), np.int64)
        for this, cumulative in enumerate(self.cumulative):
            codes[layer == this] = self.codes[
                np.searchsorted(cumulative[1:-1], chance[layer == this], "right")
            ]
        return codes

    def pairs(
        self,
        origin_keys: np.ndarray,
        destination_keys: np.ndarray,
        least_distance: np.ndarray,
        random: np.random.Generator,
    ) -> np.ndarray:
        """(trips, 2) ends in these cells, if possible one to two times `least_distance` apart."""
        squares = (self.codes, self.corner, self.width, self.cumulative)
        return _pairs(
            squares, *grid.parts_of(origin_keys), grid.parts_of(destination_keys)[0], least_distance, random
        )


@kernel
def _draw(squares: tuple, code: int, level: int, layer: int, random: np.random.Generator) -> complex:
    """A point in the cell of that level round a finest cell, or in the least larger one with any weight."""
    codes, corner, width, cumulative = squares[0], squares[1], squares[2], squares[3][layer]
    first = last = np.intp(0)
    while cumulative[first] == cumulative[last] and level <= WORLD:
        start = code >> 2 * level << 2 * level
        first, last = np.searchsorted(codes, start), np.searchsorted(codes, start + (1 << 2 * level))
        level += 1
    chance = cumulative[first] + random.random() * (cumulative[last] - cumulative[first])
    square = first + np.searchsorted(cumulative[first + 1 : last], chance, "right")
    return corner[square] + width[square] * complex(random.random(), random.random())


@kernel
def _pairs(
    squares: tuple,
    origins: np.ndarray,
    levels: np.ndarray,
    layers: np.ndarray,
    destinations: np.ndarray,
    least_distance: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    ends = np.empty((len(origins), 2), np.complex128)
    for trip in range(len(ends)):
        level, layer, distance = levels[trip], layers[trip], least_distance[trip] * np.sqrt(2)
        near = max(0, int(np.log2(distance / FINEST)))
        least_error, origin = np.inf, 0j
        for attempt in range(TRIES):
            if attempt % 32 == 0:
                origin = _draw(squares, origins[trip], level, layer, random)
            if attempt % 32 < 16 or near >= level:
                destination = _draw(squares, destinations[trip], level, layer + 1, random)
            else:  # a short trip in a large cell: look near the origin
                aim = origin + distance * np.exp(2j * np.pi * random.random())
                destination = _draw(squares, code_at(aim), near, layer + 1, random)
            error = abs(np.log2(norm(destination - origin) / distance + 1e-9))
            if error < least_error:
                least_error, ends[trip, 0], ends[trip, 1] = error, origin, destination
            if error <= 0.5:
                break
    return ends
