"""What each of a model's modes can do: how fast it can go, where it can get to, and how far it has gone."""

from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..geo import earth, grid
from ..geo.landmasses import Landmasses
from ..network.profiles import PROFILES, named_profile
from .card import Card
from .demand.demand import SHORTEST_DISTANCE
from .recipe import Recipe

# From end to end in a straight line, which no real journey averages. "none" allows for airliners.
FASTEST_KMH = {"walking": 30, "cycling": 80, "road": 250, "bus": 150, "rail": 500, "none": 1400}
OFFSHORE_METRES = 5000  # from land, and from all that the model knows, at which a place is out at sea


class Reach:
    def __init__(self, card: Card, recipe: Recipe) -> None:
        self._card, self._recipe = card, recipe
        self._profiles = [card.profiles.get(mode) or named_profile(mode) or "none" for mode in card.modes]
        self._regions_of = cache(self._regions)
        # By mode, in m/s: the most that a request may need, and the top speed in the data, which GPS faults
        # may have raised past that. Research recipes keep none.
        self.speed_limit = np.array([FASTEST_KMH[profile] for profile in self._profiles]) / 3.6
        seen = recipe.speed.top_speed if hasattr(recipe, "speed") else np.inf
        self.top_speed = np.minimum(seen, self.speed_limit)

    @cached_property
    def longest(self) -> np.ndarray:
        """By mode, the metres between the ends of its longest trips, rounded up."""
        demand = self._recipe.demand
        metres = SHORTEST_DISTANCE * 2.0 ** (demand.band + 1) * earth.ground_scale(self._pairs[:, 0])
        return pd.Series(metres).groupby(demand.mode).max().reindex(range(len(self._profiles))).to_numpy()

    def in_time(self, metres: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """(trips, modes): whether each mode is fast enough. Any is, where either figure is NaN."""
        return ~((metres / seconds)[:, None] > self.speed_limit)

    def overland(self, origin: np.ndarray, destination: np.ndarray) -> np.ndarray:
        """(trips, modes): whether each mode has a way between points of the plane, as far as the sea goes."""
        start, end = self._land.nearest(np.r_[origin, destination])[0].reshape(2, -1)
        way = np.ones((len(origin), len(self._profiles)), bool)
        apart = np.flatnonzero(start != end)
        for mode in np.flatnonzero(self._on_ground) if len(apart) else []:
            region = self._regions_of(mode)
            way[apart, mode] = region[start[apart]] == region[end[apart]]
        return way

    def afloat(self, points: np.ndarray) -> np.ndarray:
        """(points, modes): whether a point is out at sea, for a mode that needs ground."""
        afloat = self._land.nearest(points)[1] > OFFSHORE_METRES
        if afloat.any():
            afloat[afloat] = self._known.query(_in_space(points[afloat]))[0] > OFFSHORE_METRES
        return afloat[:, None] & self._on_ground

    def possible(self, origin: np.ndarray, destination: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """(trips, modes) that can make each trip."""
        metres = earth.distance(*earth.from_plane(origin), *earth.from_plane(destination))
        ashore = ~self.afloat(origin) & ~self.afloat(destination)
        return self.in_time(metres, seconds) & self.overland(origin, destination) & ashore

    def _regions(self, mode: int) -> np.ndarray:
        """A label for each landmass, shared by those that the mode's trips, its links or a strait join."""
        ways = self._pairs[self._recipe.demand.mode == mode]
        if links := self._recipe.links:
            allowed = links.network.allows(PROFILES.index(self._profiles[mode])).reshape(-1, 2).any(axis=1)
            ways = np.r_[ways, links.network.graph.head_point.reshape(-1, 2)[allowed]]
        joined = np.r_[self._land.nearest(ways.ravel())[0].reshape(-1, 2), self._straits]
        graph = coo_array((np.ones(len(joined)), tuple(joined.T)), shape=(self._land.count,) * 2)
        return connected_components(graph, directed=False)[1]

    @property
    def _on_ground(self) -> np.ndarray:
        return np.array(self._profiles) != "none"

    @cached_property
    def _land(self) -> Landmasses:
        return Landmasses(*self._card.bounds)

    @cached_property
    def _straits(self) -> np.ndarray:
        return self._land.neighbours()

    @cached_property
    def _pairs(self) -> np.ndarray:
        """(pairs, 2) origins and destinations of the demand, in the plane."""
        demand = self._recipe.demand
        return np.c_[grid.squares(demand.origin_keys)[0], grid.squares(demand.destination_keys)[0]]

    @cached_property
    def _known(self) -> KDTree:
        """The ends of the model's trips and links."""
        links = self._recipe.links
        points = np.r_[self._pairs.ravel(), links.network.graph.head_point if links else []]
        return KDTree(_in_space(points), balanced_tree=False)


def _in_space(points: np.ndarray) -> np.ndarray:
    return earth.to_space(*earth.from_plane(points))
