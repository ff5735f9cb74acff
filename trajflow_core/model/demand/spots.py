"""The spots at which generated trips may begin and end: always small places that people share."""

from dataclasses import dataclass

import numpy as np

from ...compiled import kernel
from ...harmonize.paths import norm
from .. import grid
from ..atlas import Atlas
from ..grid import FINEST, WORLD, code_at, key_of

OPEN_GROUND = 4  # the coarsest level at which an end may fall anywhere in a cell that has no street
TRIES = 256


@dataclass(frozen=True, eq=False)
class Spots:
    """A list of weighted squares for each layer: 2 * mode for origins, and the next for destinations."""

    keys: np.ndarray  # sorted, of each square's first finest cell
    corner: np.ndarray
    width: np.ndarray
    cumulative: np.ndarray  # of the weights, from 0

    @staticmethod
    def of(end_keys: np.ndarray, end_weights: np.ndarray, layers: int, atlas: Atlas) -> "Spots":
        """Spread each cell's ends over the shared streets within it."""
        code, level, layer = grid.parts_of(end_keys)
        rows = atlas.pooled(0)
        streets = grid.parts_of(atlas.keys[rows])[0]
        first, last = np.searchsorted(streets, [code, code + (1 << 2 * level)])
        bare = (first == last) & (level <= max(OPEN_GROUND, level.min()))
        parts = []
        for this in range(layers):
            # A mode with no shared ends of its own borrows those of the others.
            weight = end_weights * np.where(layer == this, 1, 1e-6)
            own = grid.rows_among(atlas.keys, key_of(streets, 0, this // 2 + 1))
            appeal = np.sqrt(np.append(atlas.volume, 0)[own]) + 0.5
            within = np.diff(np.r_[0, np.cumsum(appeal)][[first, last]], axis=0)[0]
            density = np.divide(weight, within, out=np.zeros(len(weight)), where=first < last)
            edges = np.bincount(first, density, len(streets) + 1) - np.bincount(
                last, density, len(streets) + 1
            )
            weights = np.r_[np.cumsum(edges)[:-1] * appeal, weight[bare]]
            kept = weights > 1e-4 * weights.max() / len(weights)
            keys, levels = key_of(np.r_[streets, code[bare]], 0, this), np.r_[0 * streets, level[bare]]
            parts.append((keys[kept], levels[kept], weights[kept] / weights.sum()))
        keys, levels, weights = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(keys, kind="stable")
        corner = grid.corners(grid.parts_of(keys[order])[0])
        return Spots(keys[order], corner, FINEST * 2.0 ** levels[order], np.r_[0, np.cumsum(weights[order])])

    def pairs(
        self,
        origin_keys: np.ndarray,
        destination_keys: np.ndarray,
        least_gap: np.ndarray,
        random: np.random.Generator,
    ) -> np.ndarray:
        """(trips, 2) ends in the given cells, if possible once to twice `least_gap` apart in the plane."""
        spots = (self.keys, self.corner, self.width, self.cumulative)
        return _pairs(
            spots, *grid.parts_of(origin_keys), grid.parts_of(destination_keys)[0], least_gap, random
        )

    def among(
        self, choices: np.ndarray, offsets: np.ndarray, lists: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        """One spot, by weight, from each of some non-empty lists of spots."""
        cumulative = np.r_[0, np.cumsum(np.diff(self.cumulative)[choices])]
        first, last = offsets[lists], offsets[lists + 1]
        drawn = np.searchsorted(cumulative, random.uniform(cumulative[first], cumulative[last]), "right") - 1
        return choices[drawn.clip(first, last - 1)]


@kernel
def _draw(spots: tuple, code: int, level: int, layer: int, random: np.random.Generator) -> complex:
    """A point in the cell of that level round a finest cell, or in the least larger one with a spot."""
    keys, corner, width, cumulative = spots
    first = last = 0
    while first == last and level <= WORLD:
        start = key_of(code >> 2 * level << 2 * level, 0, layer)
        first, last = np.searchsorted(keys, start), np.searchsorted(keys, start + (1 << 2 * level))
        level += 1
    chance = cumulative[first] + random.random() * (cumulative[last] - cumulative[first])
    spot = first + np.searchsorted(cumulative[first + 1 : last], chance)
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
