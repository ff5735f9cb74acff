"""The spots at which generated trips may begin and end: always small places that people share."""

from dataclasses import dataclass

import numpy as np

from ...geo import grid
from ...geo.grid import FINEST, WORLD, code_at, key_of
from ...geo.paths import norm
from ...runtime.compiled import kernel
from ..atlas.atlas import Atlas

OPEN_GROUND = 4  # the coarsest level at which an end may fall anywhere in a cell that has no street
TRIES = 256


@dataclass(frozen=True, eq=False)
class EndpointDistribution:
    """Squares, with a weight in each layer: 2 * mode for origins, and the next for destinations."""

    codes: np.ndarray  # sorted, of each square's first finest cell
    corner: np.ndarray
    width: np.ndarray
    cumulative: np.ndarray  # (layers, squares + 1) of the weights, from 0

    @staticmethod
    def of(
        end_keys: np.ndarray, end_weights: np.ndarray, layers: int, atlas: Atlas
    ) -> "EndpointDistribution":
        """Spread each cell's ends over the shared streets within it."""
        code, level, layer = grid.parts_of(end_keys)
        streets = grid.parts_of(atlas.keys[atlas.pooled(0)])[0]
        first, last = np.searchsorted(streets, [code, code + (1 << 2 * level)])
        bare = (first == last) & (level <= max(OPEN_GROUND, level.min()))
        codes, levels = np.r_[streets, code[bare]], np.r_[0 * streets, level[bare]]
        order, cumulative = np.argsort(codes, kind="stable"), np.zeros((layers, len(codes) + 1))
        for this in range(layers):
            if this % 2 == 0:
                appeal = _appeal(streets, this // 2, atlas)
                within = np.diff(np.r_[0, np.cumsum(appeal)][[first, last]], axis=0)[0]
            # A mode with no shared ends of its own borrows those of the others.
            weight = end_weights * np.where(layer == this, 1, 1e-6)
            density = np.divide(weight, within, out=np.zeros(len(weight)), where=first < last)
            size = len(streets) + 1
            edges = np.bincount(first, density, size) - np.bincount(last, density, size)
            weights = np.r_[np.cumsum(edges)[:-1] * appeal, weight[bare]][order]
            weights *= weights > 1e-4 * weights.max() / len(weights)
            np.cumsum(weights / weights.sum(), out=cumulative[this, 1:])
        return EndpointDistribution(
            codes[order], grid.corners(codes[order]), FINEST * 2.0 ** levels[order], cumulative
        )

    def pairs(
        self,
        origin_keys: np.ndarray,
        destination_keys: np.ndarray,
        least_gap: np.ndarray,
        random: np.random.Generator,
    ) -> np.ndarray:
        """(trips, 2) ends in the given cells, if possible once to twice `least_gap` apart in the plane."""
        spots = (self.codes, self.corner, self.width, self.cumulative)
        return _pairs(
            spots, *grid.parts_of(origin_keys), grid.parts_of(destination_keys)[0], least_gap, random
        )


def _appeal(streets: np.ndarray, mode: int, atlas: Atlas) -> np.ndarray:
    """How much likelier an end is on each street, for the mode's own passes there."""
    first, last = np.searchsorted(atlas.keys, [key_of(0, 0, mode + 1), key_of(0, 1, mode + 1)])
    rows = grid.rows_among(atlas.keys[first:last], key_of(streets, 0, mode + 1))
    return np.sqrt(np.append(atlas.passes[first:last].sum(axis=1), 0)[rows]) + 0.5


@kernel
def _draw(spots: tuple, code: int, level: int, layer: int, random: np.random.Generator) -> complex:
    """A point in the cell of that level round a finest cell, or in the least larger one with a spot."""
    codes, corner, width, cumulative = spots[0], spots[1], spots[2], spots[3][layer]
    first = last = np.intp(0)
    while cumulative[first] == cumulative[last] and level <= WORLD:
        start = code >> 2 * level << 2 * level
        first, last = np.searchsorted(codes, start), np.searchsorted(codes, start + (1 << 2 * level))
        level += 1
    chance = cumulative[first] + random.random() * (cumulative[last] - cumulative[first])
    spot = first + np.searchsorted(cumulative[first + 1 : last], chance, "right")
    return corner[spot] + width[spot] * complex(random.random(), random.random())


@kernel
def _pairs(
    spots: tuple,
    origins: np.ndarray,
    levels: np.ndarray,
    layers: np.ndarray,
    destinations: np.ndarray,
    least_gap: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    ends = np.empty((len(origins), 2), np.complex128)
    for trip in range(len(ends)):
        level, layer, gap = levels[trip], layers[trip], least_gap[trip] * np.sqrt(2)
        near = max(0, int(np.log2(gap / FINEST)))
        least_miss, origin = np.inf, 0j
        for attempt in range(TRIES):
            if attempt % 32 == 0:
                origin = _draw(spots, origins[trip], level, layer, random)
            if attempt % 32 < 16 or near >= level:
                destination = _draw(spots, destinations[trip], level, layer + 1, random)
            else:  # a short trip in a large cell: look near the origin
                aim = origin + gap * np.exp(2j * np.pi * random.random())
                destination = _draw(spots, code_at(aim), near, layer + 1, random)
            miss = abs(np.log2(norm(destination - origin) / gap + 1e-9))
            if miss < least_miss:
                least_miss, ends[trip, 0], ends[trip, 1] = miss, origin, destination
            if miss <= 0.5:
                break
    return ends
