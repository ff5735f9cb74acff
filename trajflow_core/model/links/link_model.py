"""Routing a mode's curves on the network, and timing the routes."""

import zlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...geo import grid
from ...geo.paths import Paths
from ...harmonize import rdp_keypoints
from ...network import Network
from ...network.profiles import CYCLING, NONE
from ...network.routes import Routes
from ...network.routing import Guides, OffRoad, route
from ...network.search import OFF, Costs
from ...network.wrong_way import route_drivers
from ...runtime.ragged import items_of, offsets_of, row_of
from .groups import PERIOD_HOURS, TIMED_LEVELS, group_keys, period_keys

STEPS_PER_LOG = 24  # a byte holds exp(-5.3) to exp(5.3), in steps of 4%
BYTE_VALUES = np.append(np.exp((np.arange(255) - 128) / STEPS_PER_LOG), np.inf).astype(np.float32)
RATE_PER_ODDS, OFF_ROAD_RATES = 0.4, (1.6, 6.0)  # see OffRoad
LEAST_LOOPS = 0.03, 0.22  # at those rates. On a patchy map, small detours are ways that it lacks.
WELL_COVERED = 0.9
REJOINING = 40.0
UNKNOWN_GROUND = 2.0  # where no one was seen to go, leaving the map costs this many times more
SPREAD = 0.15  # see Costs
CURVE_POINTS = 8  # enough to measure a corridor from
PACKED = ("rate", "speed")


def to_bytes(values: np.ndarray) -> np.ndarray:
    """The nearest of BYTE_VALUES."""
    finite = np.round(np.log(values) * STEPS_PER_LOG + 128).clip(0, 254)
    return np.where(np.isinf(values), 255, finite).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class LinkModel:
    network: Network
    profile: np.ndarray  # by mode
    rate: np.ndarray  # (modes, links) bytes: the cost of a metre, about 1 on the links that the mode uses
    turn: np.ndarray  # (modes, angles + 1); see Costs
    coverage: np.ndarray  # by mode: the share of its way that a real trip has on the map, if it has any
    speed: np.ndarray  # (modes, links) bytes: m/s over the whole day
    period_keys: np.ndarray  # sorted; see groups.period_keys
    period_factors: np.ndarray  # bytes, by which speeds differ then
    _costs: dict[int, Costs] = field(default_factory=dict, init=False)

    def route(
        self,
        guides: Paths,
        known: np.ndarray,
        curves: np.ndarray,
        mode: np.ndarray,
        corridor: np.ndarray | float,
        random: np.random.Generator,
    ) -> Routes:
        """See `network.routing`. `known` masks the guides' points that are on the atlas."""
        parts, facing = [], random.integers(2, size=len(mode))
        curves = rdp_keypoints(Paths.through(curves), CURVE_POINTS)
        weight = np.where(known, 1.0, UNKNOWN_GROUND)
        for this in np.unique(mode):
            rows = np.flatnonzero(mode == this)
            points, offsets = items_of(guides.offsets, rows)
            if self.profile[this] == NONE:
                parts.append(Routes.off_network(Paths(guides.points[points], offsets)))
                continue
            own, costs = Guides(guides.points[points], offsets, weight[points]), self.costs(this)
            parts.append(
                (route_drivers if self.keeps_to_roads[this] else route)(
                    self.network,
                    costs,
                    self.off_road(this),
                    own,
                    curves[rows],
                    facing[rows],
                    np.full(len(mode), corridor)[rows],
                )
            )
        return Routes.concat(parts).take(np.argsort(np.argsort(mode, kind="stable")))

    @property
    def keeps_to_roads(self) -> np.ndarray:
        """By mode: whether it is a vehicle whose real trips the map explains."""
        return (self.profile > CYCLING) & (self.coverage >= WELL_COVERED)

    def off_road(self, mode: int) -> OffRoad:
        """The better the map covers a mode's real trips, the more it costs to leave it."""
        odds = self.coverage[mode] / (1 - self.coverage[mode])
        rate = float(np.clip(RATE_PER_ODDS * odds, *OFF_ROAD_RATES))
        return OffRoad(rate, REJOINING * rate**3, float(np.interp(rate, OFF_ROAD_RATES, LEAST_LOOPS)))

    def street_cells(self) -> tuple[np.ndarray, np.ndarray]:
        """Sorted codes of the finest cells along the edges, and a link in each."""
        graph = self.network.graph
        moves = np.diff(graph.points, append=0) * (np.diff(graph.edge_of, append=-1) == 0)
        offsets = offsets_of(np.ceil(np.abs(moves) / grid.FINEST).astype(np.int64))
        segment = row_of(offsets)
        along = (np.arange(len(segment)) - offsets[segment] + 0.5) / np.diff(offsets)[segment]
        codes, first = np.unique(
            grid.codes_at(graph.points[segment] + along * moves[segment]), return_index=True
        )
        return codes, 2 * graph.edge_of[segment[first]]

    def costs(self, mode: int) -> Costs:
        if mode not in self._costs:
            link = BYTE_VALUES[self.rate[mode]] * self.network.length
            self._costs[mode] = Costs(link, self.turn[mode], int(self.profile[mode]), SPREAD)
        return self._costs[mode]

    def speeds(self, links: np.ndarray, mode: np.ndarray, hour: np.ndarray) -> np.ndarray:
        """The usual m/s on some links, each in a mode and at an hour as in Conditions."""
        speed, groups = BYTE_VALUES[self.speed[mode, links]], group_keys(self.network, links)
        factors = np.append(BYTE_VALUES[self.period_factors], np.float32(1))
        for level in TIMED_LEVELS:
            keys = period_keys(groups[level], level, mode, (hour // PERIOD_HOURS).astype(np.int64))
            speed *= factors[grid.rows_among(self.period_keys, keys)]
        return speed

    def speeds_along(self, routes: Routes, mode: np.ndarray, hour: np.ndarray) -> np.ndarray:
        """From each point of some routes to the next; 0 off the network."""
        speed, on = np.zeros(len(routes.link), np.float32), routes.link != OFF
        trip = routes.trip[on]
        speed[on] = self.speeds(routes.link[on], mode[trip], hour[trip])
        return speed

    def pack(self) -> dict[str, np.ndarray]:
        """Most links have the values of their class and area, so they compress well."""
        arrays = {name: array for name, array in vars(self).items() if isinstance(array, np.ndarray)}
        packed = {name: zlib.compress(arrays[name].tobytes()) for name in PACKED} | {
            "network": self.network.content
        }
        return arrays | {name: np.frombuffer(content, np.uint8) for name, content in packed.items()}

    @staticmethod
    def unpack(arrays: dict[str, np.ndarray]) -> "LinkModel":
        network = Network.from_bytes(arrays["network"].tobytes())
        shape = len(arrays["profile"]), 2 * len(network.edges)

        def inflated(name: str) -> np.ndarray:
            content = zlib.decompressobj().decompress(arrays[name].tobytes(), shape[0] * shape[1])
            return np.frombuffer(content, np.uint8).reshape(shape)

        fields: dict[str, Any] = arrays | {name: inflated(name) for name in PACKED} | {"network": network}
        return LinkModel(**fields)
