"""The streets and lines that the traces follow: sparse cells, by level, mode and heading."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...geo import earth, grid
from ...runtime.compiled import kernel

LEVELS = 9
HEADINGS = 8
ANY_MODE = 0  # this layer pools all modes; mode m has layer m + 1
BYTE_VALUES = np.expm1(np.arange(256, dtype=np.float32) / 16) / 8  # 6% apart, up to a million


@dataclass(frozen=True, eq=False)
class Atlas:
    keys: np.ndarray  # sorted; see grid.key_of
    passes: np.ndarray  # (cells, HEADINGS): how often each was crossed, from east anticlockwise
    speed: np.ndarray  # m/s

    def pack(self) -> dict[str, np.ndarray]:
        """A few bytes a cell: its least passes in any heading, and the headings that have more."""
        tiles, tile = np.unique(self.keys >> 6, return_inverse=True)
        cells, passes = np.zeros((len(tiles), 64), bool), to_bytes(self.passes)
        cells[tile, self.keys & 63] = True
        least = passes.min(axis=1, keepdims=True)
        masks = {"cells": np.packbits(cells), "headings": np.packbits(passes > least)}
        return {
            "tiles": tiles,
            **masks,
            "least": least,
            "more": passes[passes > least],
            "speed": to_bytes(self.speed),
        }

    @staticmethod
    def unpack(arrays: dict[str, np.ndarray]) -> "Atlas":
        tile, cell = np.nonzero(np.unpackbits(arrays["cells"]).reshape(-1, 64))
        passes = arrays["least"].repeat(HEADINGS)
        passes[np.unpackbits(arrays["headings"]) > 0] = arrays["more"]
        keys = arrays["tiles"][tile] << 6 | cell
        return Atlas(keys, BYTE_VALUES[passes].reshape(-1, HEADINGS), BYTE_VALUES[arrays["speed"]])

    @cached_property
    def index(self) -> grid.Index:
        return grid.index_of(self.keys)

    @cached_property
    def speeds(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The index and each cell's speed, as kernels take them."""
        return *self.index, self.speed.astype(np.float32, copy=False)

    @cached_property
    def volume(self) -> np.ndarray:
        return self.passes.sum(axis=1, dtype=np.float32)

    def pooled(self, level: int) -> np.ndarray:
        """Rows of a level's cells for all modes together. An atlas of one mode has just that layer."""
        _, levels, layers = grid.parts_of(self.keys)
        return np.flatnonzero((levels == level) & (layers == layers[:1]))

    def street_cells(self) -> np.ndarray:
        """Sorted codes of the finest cells, of all modes together."""
        return grid.parts_of(self.keys[self.pooled(0)])[0]

    def passes_at(self, codes: np.ndarray, mode: int) -> np.ndarray:
        """A mode's passes through some finest cells."""
        first, last = np.searchsorted(self.keys, [grid.key_of(0, 0, mode + 1), grid.key_of(0, 1, mode + 1)])
        rows = grid.rows_among(self.keys[first:last], grid.key_of(codes, 0, mode + 1))
        return np.append(self.passes[first:last].sum(axis=1), 0)[rows]

    def streets(self, limit: int) -> pd.DataFrame:
        """Centre, width and volume of the cells at the finest level that has at most `limit`."""
        for level in range(LEVELS):
            if len(rows := self.pooled(level)) <= limit:
                break
        rows = rows[np.argsort(-self.volume[rows])[:limit]]
        centres, metres = grid.squares(self.keys[rows])
        lat, lon = earth.from_plane(centres)
        return pd.DataFrame({"lat": lat, "lon": lon, "metres": metres, "volume": self.volume[rows]})


def to_bytes(values: np.ndarray) -> np.ndarray:
    """The nearest of BYTE_VALUES."""
    return (16 * np.log1p(8 * values) + 0.5).clip(max=255).astype(np.uint8)


@kernel
def heading_of(step: complex) -> int:
    """The nearest of the eight, found without the slow arc tangent."""
    x, y, slope = step.real, step.imag, np.tan(np.pi / HEADINGS)
    east = int(x > slope * abs(y)) - int(x < -slope * abs(y))
    north = int(y > slope * abs(x)) - int(y < -slope * abs(x))
    return (north * (2 - east) + 4 * ((north == 0) & (east < 0))) % HEADINGS
