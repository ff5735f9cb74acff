"""Where trips begin and end: the ends' quadtree, spread over the streets that other releases found."""

from typing import NamedTuple

import numpy as np

from ...geo import grid
from ...model.atlas import Atlas
from ...model.demand.endpoints import EndpointDistribution
from ...model.links import LinkModel
from ...network.tags import CLASS_NAMES
from .estimation import Population
from .quadtree import Cells

TRAFFIC_POWER = 0.8
MOTORWAYS, ON_MOTORWAY = (
    [CLASS_NAMES.index(name) for name in ("motorway", "ramp")],
    0.1,
)  # few trips end there


class Traffic(NamedTuple):
    """Streets as small cells, and each mode's passes through them."""

    codes: np.ndarray  # sorted, of finest cells
    passes: np.ndarray  # (modes, cells)
    are_streets: bool  # rather than corners of cells that are too coarse to put an end on

    @staticmethod
    def on_links(links: LinkModel, passes: np.ndarray) -> "Traffic":
        codes, link = links.street_cells()
        is_motorway = np.isin(links.network.road_class[link], MOTORWAYS)
        return Traffic(
            codes, (passes[:, link] + passes[:, link ^ 1]) * np.where(is_motorway, ON_MOTORWAY, 1), True
        )

    @staticmethod
    def on_atlas(atlas: Atlas, modes: int) -> "Traffic":
        """Its fine levels together, since the finest holds only the busy streets."""
        code, level, layer = grid.parts_of(atlas.keys)
        finest = level.min(initial=grid.WORLD)
        codes, cell = np.unique(code[level <= max(finest, 2)], return_inverse=True)
        passes = np.zeros((modes + 1, len(codes)))
        np.add.at(passes, (layer[level <= max(finest, 2)], cell), atlas.volume[level <= max(finest, 2)])
        return Traffic(codes, passes[1:], bool(finest == 0))

    def within(self, keys: np.ndarray) -> np.ndarray:
        """A guess at the ends, from the traffic, in cells whose layers are those of EndpointDistribution."""
        code, level, layer = grid.parts_of(keys)
        sums = np.pad(np.cumsum(self.passes, axis=1), ((0, 0), (1, 0)))
        first, last = np.searchsorted(self.codes, [code, code + (1 << 2 * level)])
        return (sums[layer // 2, last] - sums[layer // 2, first]) ** TRAFFIC_POWER

    def endpoints(self, top: Cells, levels: list[Cells], population: Population) -> EndpointDistribution:
        keys, weights = _leaves(top, levels, population)
        if not self.are_streets:
            return EndpointDistribution.of(keys, weights, 2 * len(self.passes))
        return EndpointDistribution.of(
            keys, weights, 2 * len(self.passes), self.codes, lambda mode: np.sqrt(self.passes[mode]) + 1e-6
        )


def _leaves(top: Cells, levels: list[Cells], population: Population) -> tuple[np.ndarray, np.ndarray]:
    """Keys and trips of the quadtree's finest cells.

    Below the top, children are scaled to the geometric mean of their sum and their parent's count.
    """
    leaves, parents = [], top
    for cells in levels:
        # Many cells that only might hold an end would otherwise add up to many trips.
        counts = population.counts(cells.values**2 / (cells.values + cells.sigma), 2)
        code, _, layer = grid.parts_of(cells.keys)
        parent = np.searchsorted(parents.keys, grid.key_of(code, parents.level, layer))
        totals = np.bincount(parent, counts, len(parents.keys))
        if parents is not top:  # whose weights are too rough to keep
            counts = counts * np.sqrt(parents.values / np.maximum(totals, 1e-9))[parent]
            leaves.append((parents.keys[totals == 0], parents.values[totals == 0]))
        parents = Cells(cells.keys, counts, 0)
    keys, weights = map(np.concatenate, zip(*leaves, parents[:2], strict=True))
    return keys[weights > 0], weights[weights > 0]
