"""The streets and lines that many people's traces share: sparse cells, by level, mode and heading."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from .. import earth
from ..compiled import in_parallel, kernel
from ..harmonize.paths import Paths, norm
from . import grid
from .grid import FINEST, code_at, key_of
from .privacy import groups_of, shared

LEVELS = 9
HEADINGS = 8
JOIN = 8  # fixes more cells apart than this are not joined, so sparse data draws no false streets
ANY_MODE = 0  # this layer pools all modes; mode m has layer m + 1
BYTE_VALUES = np.expm1(np.arange(256, dtype=np.float32) / 16) / 8  # 6% apart, up to a million


@dataclass(frozen=True, eq=False)
class Atlas:
    keys: np.ndarray  # sorted; see grid.key_of
    passes: np.ndarray  # (cells, HEADINGS): how often each was crossed, from east anticlockwise
    speed: np.ndarray  # m/s

    @staticmethod
    def learn(
        paths: Paths, time: np.ndarray, mode: np.ndarray, person: np.ndarray, min_people: int
    ) -> "Atlas":
        for_pool, for_mode, for_heading = _crowds(len(np.unique(person)), min_people)
        for_mode = for_mode if mode.any() else for_pool

        def learn_levels(start: int, stop: int) -> list[tuple[np.ndarray, ...]]:
            layers = []
            for level in range(start, stop):
                trip, code, heading, way, seconds = visits_of(paths.points, paths.offsets, time, level)
                visits = (person[trip], heading, way, seconds)
                layers.append(_cells(key_of(code, level, mode[trip] + 1), *visits, for_mode, for_heading))
                if mode.any():
                    layers.append(_cells(key_of(code, level, ANY_MODE), *visits, for_pool, for_heading))
            return layers

        layers = [layer for part in in_parallel(learn_levels, LEVELS) for layer in part]
        keys, passes, seconds = (np.concatenate(column) for column in zip(*layers, strict=True))
        speed = passes.sum(axis=1) * _squares(keys)[1] / seconds
        order = np.argsort(keys)
        return Atlas.unpack(Atlas(keys[order], passes[order], speed[order]).pack())

    def pack(self) -> dict[str, np.ndarray]:
        """A few bytes a cell: its least passes in any heading, and the headings that have more."""
        tiles, tile = np.unique(self.keys >> 6, return_inverse=True)
        cells, passes = np.zeros((len(tiles), 64), bool), _to_bytes(self.passes)
        cells[tile, self.keys & 63] = True
        least = passes.min(axis=1, keepdims=True)
        masks = {"cells": np.packbits(cells), "headings": np.packbits(passes > least)}
        return {
            "tiles": tiles,
            **masks,
            "least": least,
            "more": passes[passes > least],
            "speed": _to_bytes(self.speed),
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

    def streets(self, limit: int) -> pd.DataFrame:
        """Centre, width and volume of the cells at the finest level that has at most `limit`."""
        for level in range(LEVELS):
            if len(rows := self.pooled(level)) <= limit:
                break
        rows = rows[np.argsort(-self.volume[rows])[:limit]]
        centres, metres = _squares(self.keys[rows])
        lat, lon = earth.from_plane(centres)
        return pd.DataFrame({"lat": lat, "lon": lon, "metres": metres, "volume": self.volume[rows]})


def _crowds(people: int, min_people: int) -> tuple[int, int, int]:
    """How many people must share a cell, a cell in one mode, and a heading there.

    A trip crosses hundreds of cells, and each that it tips into the atlas is evidence that it took
    part. So the atlas asks for more than `min_people`, the more so where there are people to spare.
    """
    if min_people == 1:
        return 1, 1, 1
    crowd = int(np.clip(people // 20, min_people + (people >= 4 * min_people), 3 * min_people))
    return crowd, min(2 * crowd, 4 * min_people), 3 * crowd


def _to_bytes(values: np.ndarray) -> np.ndarray:
    return np.searchsorted((BYTE_VALUES[1:] + BYTE_VALUES[:-1]) / 2, values).astype(np.uint8)


def _squares(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's centre, and its width in metres."""
    code, level, _ = grid.parts_of(keys)
    width = FINEST * 2.0**level
    centre = grid.corners(code) + width * (0.5 + 0.5j)
    return centre, width * earth.ground_scale(centre)


def _cells(
    keys: np.ndarray,
    person: np.ndarray,
    heading: np.ndarray,
    way: np.ndarray,
    seconds: np.ndarray,
    for_cell: int,
    for_heading: int,
) -> tuple[np.ndarray, ...]:
    """Key, passes by heading and total seconds of the cells that enough people visited."""
    cell, example = groups_of(keys)
    allowed = shared(cell, person, way, for_cell)
    headed = shared(groups_of(cell * HEADINGS + heading)[0], person, way, for_heading)
    seconds = np.bincount(cell, seconds * allowed / way, len(example))
    kept = seconds > 0
    visits = kept[cell]
    slots = (np.cumsum(kept) - 1)[cell[visits]] * HEADINGS + heading[visits]
    passes = np.bincount(slots, headed[visits], kept.sum() * HEADINGS).reshape(-1, HEADINGS)
    # Passes in a heading that too few people took count for all headings alike.
    unheaded = np.maximum(np.bincount(cell, allowed)[kept] - passes.sum(axis=1), BYTE_VALUES[1] * HEADINGS)
    return keys[example[kept]], passes + unheaded[:, None] / HEADINGS, seconds[kept]


@kernel
def heading_of(step: complex) -> int:
    return int(np.floor(np.arctan2(step.imag, step.real) * (HEADINGS / (2 * np.pi)) + 0.5)) % HEADINGS


@kernel
def visits_of(
    points: np.ndarray, offsets: np.ndarray, time: np.ndarray, level: int
) -> tuple[np.ndarray, ...]:
    """Trip, finest cell, heading, way (in cell widths) and seconds of each pass through a cell.

    The ends of a step too long to join stand for half of its way each, so that fast roads, which
    hold fewer fixes, are not undercounted.
    """
    width = FINEST * 2**level
    samples = np.zeros(len(points), np.int64)
    for i in range(1, len(points)):
        span = norm(points[i] - points[i - 1]) / width
        samples[i] = int(1.5 * span) + 1 if span <= JOIN else 2
    room = samples.sum()
    trips, codes, headings = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int8)
    ways, seconds = np.empty(room, np.float32), np.empty(room, np.float32)
    v = -1
    for trip in range(len(offsets) - 1):
        for i in range(offsets[trip] + 1, offsets[trip + 1]):
            step = points[i] - points[i - 1]
            span, heading = norm(step) / width, heading_of(step)
            for sample in range(samples[i]):
                code = code_at(
                    points[i - 1] + step * ((sample + 0.5) / samples[i] if span <= JOIN else sample)
                )
                if v < 0 or trips[v] != trip or headings[v] != heading or (codes[v] ^ code) >> 2 * level:
                    v += 1
                    trips[v], codes[v], headings[v], ways[v], seconds[v] = trip, code, heading, 1e-6, 0
                ways[v] += span / samples[i]
                seconds[v] += (time[i] - time[i - 1]) / samples[i]
    return trips[: v + 1], codes[: v + 1], headings[: v + 1], ways[: v + 1], seconds[: v + 1]
