"""The network itself: edges between junctions, and who may use them."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..geo import earth
from ..geo.paths import Paths
from ..runtime.parallel import locked_property
from ..runtime.ragged import items_of, row_of
from . import storage
from .graph import Graph, graph_of
from .profiles import BUS, CYCLING, NONE, PROFILES, ROAD, WALKING
from .tags import CLASS_NAMES, CLASSES

if TYPE_CHECKING:
    import geopandas

PER_DEGREE = 10**7  # positions are whole numbers, as in OpenStreetMap
OWN_KMH = {WALKING: 5, CYCLING: 15}  # on any way but a ferry


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Edges between junctions. Edge e has two links: 2e from its tail to its head, and 2e + 1 back."""

    edges: pd.DataFrame  # the columns of Ways, the nodes `tail` and `head`, and the file_row of `storage`
    offsets: np.ndarray  # of each edge's points
    lat: np.ndarray  # in 1 / PER_DEGREE
    lon: np.ndarray
    banned_turns: list[list[int]]  # each the bits of some profiles, then links that they may not take in turn
    credit: str

    def __repr__(self) -> str:
        return f"<Network: {len(self.edges):,} edges. {self.credit}>"

    @locked_property
    def paths(self) -> Paths:
        return Paths(earth.to_plane(self.lat / PER_DEGREE, self.lon / PER_DEGREE), self.offsets)

    @locked_property
    def graph(self) -> Graph:
        reach = np.array([road_class.reach for road_class in CLASSES.values()], np.float32)
        return graph_of(
            self.paths,
            self.edges[["tail", "head"]].to_numpy().ravel(),
            reach[self.road_class],
            self.banned_turns,
        )

    @property
    def length(self) -> np.ndarray:
        """Of each link, in metres."""
        return self.graph.length

    @cached_property
    def road_class(self) -> np.ndarray:
        """Of each link, as a position in CLASSES."""
        return self.edges["road_class"].to_numpy(np.int8).repeat(2)

    def allows(self, profile: int) -> np.ndarray:
        """A mask of the links that a profile may use."""
        return self.edges[["forward", "backward"]].to_numpy().ravel() >> profile & 1 > 0

    def free_speed(self, profile: int) -> np.ndarray:
        """The m/s on each link that the map alone suggests: its limit, or else that of its class."""
        usual = np.array([road_class.kmh for road_class in CLASSES.values()], np.float32)[self.road_class]
        if profile in OWN_KMH:
            return np.where(
                self.road_class == CLASS_NAMES.index("ferry"), usual, OWN_KMH[profile]
            ) / np.float32(3.6)
        limit = self.edges["limit"].to_numpy(np.float32).repeat(2)
        # A limit is not reached on a minor road, whatever the sign says.
        return np.where(
            limit > 0, np.minimum(limit, 2 * usual) if profile in (ROAD, BUS) else limit, usual
        ) / np.float32(3.6)

    def describe(self, links: np.ndarray) -> pd.DataFrame:
        """The way_id, name and road_class of some links, and whether each runs in its way's direction."""
        rows = self.edges[["way_id", "name"]].take(links >> 1).reset_index(drop=True).astype({"name": "str"})
        road_class = pd.Categorical.from_codes(self.road_class[links], pd.Index(CLASS_NAMES))
        return rows.assign(road_class=road_class, forward=links & 1 == 0)

    def lines_of(self, links: np.ndarray) -> np.ndarray:
        """Shapely lines in longitude and latitude, each in its link's direction."""
        import shapely

        points, offsets = items_of(self.offsets, links >> 1)
        lines = shapely.linestrings(
            self.lon[points] / PER_DEGREE, self.lat[points] / PER_DEGREE, indices=row_of(offsets)
        )
        return np.where(links & 1, shapely.reverse(lines), lines)

    def to_geopandas(self) -> "geopandas.GeoDataFrame":
        """A line for each edge. Link n runs along row n // 2, forward if n is even."""
        import geopandas

        forward = 2 * np.arange(len(self.edges))
        table = self.describe(forward).drop(columns="forward")
        for profile in range(NONE):
            code = self.allows(profile).reshape(-1, 2) @ [1, 2]
            table[PROFILES[profile]] = pd.Categorical.from_codes(
                code, pd.Index(["no", "forward", "backward", "both"])
            )
        return geopandas.GeoDataFrame(table, geometry=self.lines_of(forward), crs="EPSG:4326")

    @cached_property
    def content(self) -> bytes:
        """Its file; see `storage`."""
        return storage.encode(self.edges, self.offsets, self.lat, self.lon, self.banned_turns, self.credit)

    @staticmethod
    def from_bytes(content: bytes) -> "Network":
        network = Network(*storage.decode(content))
        vars(network)["content"] = content
        return network
