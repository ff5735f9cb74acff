"""A quadtree of square cells over the plane, and a fast index of some of them.

A cell of level 0 is 38 m wide at the equator and 31 m in Tokyo; each level doubles that. A cell's
code interleaves the bits of its column and row, so `code >> 2` is its parent, and the cells inside
any larger one are a single range of codes.
"""

import numpy as np

from ..runtime.compiled import inner, kernel
from . import earth

COLUMNS = 2**20
FINEST = earth.EQUATOR / COLUMNS
WORLD = 22  # the level at which one cell holds everything
EQUATOR_ROW = 2**21
CODE_BITS, LEVEL_BITS = 2 * WORLD, 5


@kernel
def _spread(bits: int) -> int:
    bits = (bits | bits << 16) & 0x0000FFFF0000FFFF
    bits = (bits | bits << 8) & 0x00FF00FF00FF00FF
    bits = (bits | bits << 4) & 0x0F0F0F0F0F0F0F0F
    bits = (bits | bits << 2) & 0x3333333333333333
    return (bits | bits << 1) & 0x5555555555555555


@kernel
def code_at(point: complex) -> int:
    """The finest cell under a point."""
    column = int(np.floor(point.real * (1 / FINEST))) & (COLUMNS - 1)
    row = (int(np.floor(point.imag * (1 / FINEST))) + EQUATOR_ROW) & (2**WORLD - 1)
    return _spread(column) | _spread(row) << 1


@kernel
def codes_at(points: np.ndarray) -> np.ndarray:
    codes = np.empty(len(points), np.int64)
    for i in range(len(points)):
        codes[i] = code_at(points[i])
    return codes


def corners(codes: np.ndarray) -> np.ndarray:
    """The south-west corners of finest cells."""
    column, row = np.zeros((2, len(codes)), np.int64)
    for bit in range(WORLD):
        column |= (codes >> 2 * bit & 1) << bit
        row |= (codes >> 2 * bit + 1 & 1) << bit
    return earth.wrapped(FINEST * (column + 1j * (row - EQUATOR_ROW)))


@kernel
def key_of(code: int, level: int, layer: int) -> int:
    """One number for the cell of a level, in a layer, that holds a finest cell. Takes arrays too."""
    return (layer << LEVEL_BITS | level) << CODE_BITS | code >> 2 * level


def parts_of(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first finest cell, the level and the layer of each key."""
    level = keys >> CODE_BITS & (2**LEVEL_BITS - 1)
    return (keys & (2**CODE_BITS - 1)) << 2 * level, level, keys >> CODE_BITS + LEVEL_BITS


def squares(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's centre, and its width in metres."""
    code, level, _ = parts_of(keys)
    width = FINEST * 2.0**level
    centre = corners(code) + width * (0.5 + 0.5j)
    return centre, width * earth.ground_scale(centre)


def bounds_of(keys: np.ndarray) -> list[float]:
    """South, west, north and east of the coarsest of some cells; west > east across the antimeridian."""
    code, level, _ = parts_of(keys)
    corner = corners(code[level == level.max()])
    lat, lon = earth.from_plane(np.r_[corner, corner + FINEST * 2.0 ** level.max() * (1 + 1j)])
    lon = np.unique(lon)
    widest = np.argmax(np.diff(lon, append=lon[0] + 360))
    return [
        round(float(edge), 4) for edge in (lat.min(), lon[(widest + 1) % len(lon)], lat.max(), lon[widest])
    ]


def rows_among(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where the wanted keys stand among sorted ones, or `len(keys)` for those that are absent."""
    rows = np.searchsorted(keys, wanted)
    return np.where(np.append(keys, -1)[rows] == wanted, rows, len(keys))


# For kernels that look up many neighbouring cells, keys are indexed by tiles of 8 x 8 cells:
# `slots` is a hash table of (tile, its row in `tiles`), and `tiles` holds each cell's row, or -1.
Index = tuple[np.ndarray, np.ndarray]


def index_of(keys: np.ndarray) -> Index:
    names, tile = np.unique(keys >> 6, return_inverse=True)
    tiles = np.full((len(names) + 1, 64), -1, np.int32)
    tiles[tile, keys & 63] = np.arange(len(keys))
    slots = np.full((4 << len(names).bit_length(), 2), -1)
    _enter(slots, names)
    return slots, tiles


@inner
def _slot_of(slots: np.ndarray, name: int) -> int:
    mask = len(slots) - 1
    slot = (name * 0x2545F4914F6CDD1D >> 36 ^ name >> CODE_BITS - 6) & mask
    while slots[slot, 0] != name and slots[slot, 0] >= 0:
        slot = (slot + 1) & mask
    return slot


@kernel
def _enter(slots: np.ndarray, names: np.ndarray) -> None:
    for row in range(len(names)):
        slot = _slot_of(slots, names[row])
        slots[slot, 0], slots[slot, 1] = names[row], row


@inner
def tile_of(slots: np.ndarray, key: int) -> int:
    """The row in `tiles` for a key; -1 is a tile of no cells."""
    return slots[_slot_of(slots, key >> 6), 1]


@inner
def find(slots: np.ndarray, tiles: np.ndarray, key: int) -> int:
    """The row of a key, or -1."""
    return tiles[tile_of(slots, key), key & 63]
