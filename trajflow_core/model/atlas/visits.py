"""The cells that trips pass through, and a division of the map into parts that can be summed alone."""

import numpy as np

from ...geo.grid import FINEST, code_at, key_of
from ...geo.paths import Paths, norm
from ...runtime.compiled import kernel
from .atlas import ANY_MODE, LEVELS, heading_of

MAX_JOINED_CELLS = 8  # fixes more cells apart than this are not joined, so sparse data draws no false streets
TOP_LEVEL = LEVELS - 1  # a part of the map is a set of cells of this level, so no cell is in two
STEP = np.dtype(
    [
        ("start", np.complex128),
        ("move", np.complex64),
        ("seconds", np.float32),
        ("trip", np.int32),
    ]
)


def steps_of(paths: Paths, time: np.ndarray, trips: np.ndarray) -> np.ndarray:
    """A STEP from each fix to the next. `trips` numbers the paths."""
    steps = np.empty(len(time) - len(paths), STEP)
    _fill(steps, paths.points, paths.offsets, time, trips)
    return steps


@kernel
def _fill(
    steps: np.ndarray, points: np.ndarray, offsets: np.ndarray, time: np.ndarray, trips: np.ndarray
) -> None:
    for path in range(len(trips)):
        for i in range(offsets[path], offsets[path + 1] - 1):
            step = steps[i - path]
            step.start, step.move = points[i], points[i + 1] - points[i]
            step.seconds, step.trip = time[i + 1] - time[i], trips[path]


@kernel
def _part_at(point: complex, parts: int) -> int:
    return ((code_at(point) >> 2 * TOP_LEVEL) * 0x2545F4914F6CDD1D >> 32 & 0xFFFFFFFF) * parts >> 32


@kernel
def parts_reached(steps: np.ndarray, parts: int) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a step, in rising order, and one of so many parts of the map in which it may visit cells."""
    width, pairs, seen = FINEST * 2**TOP_LEVEL, [(0, 0)][:0], np.full(parts, -1)
    for i in range(len(steps)):
        start, move = steps[i].start, np.complex128(steps[i].move)
        # Points under a cell apart, over the box round the step, fall in each cell that the box touches.
        east, north = (
            (int(abs(move.real) / width) + 1, int(abs(move.imag) / width) + 1)
            if norm(move) <= (MAX_JOINED_CELLS + 1) * width
            else (1, 1)
        )
        for x in range(east + 1):
            for y in range(north + 1):
                part = _part_at(start + complex(move.real * (x / east), move.imag * (y / north)), parts)
                if seen[part] != i:
                    seen[part] = i
                    pairs.append((i, part))
    columns = np.empty((2, len(pairs)), np.int64)
    for at, pair in enumerate(pairs):
        columns[0, at], columns[1, at] = pair
    return columns[0], columns[1]


@kernel
def _samples(span: float) -> int:
    return int(1.5 * span) + 1 if span <= MAX_JOINED_CELLS else 2


@kernel
def visits_of(steps: np.ndarray, levels: np.ndarray, part: int, parts: int) -> tuple[np.ndarray, ...]:
    """Trip, key, heading and amount of each pass through a cell in one part of the map.

    An amount is the way in cell widths, plus i times the seconds. The ends of a step too long to join
    stand for half of its way each, so that fast roads, which hold fewer fixes, are not undercounted.
    """
    lengths, directions, room = np.empty(len(steps)), np.empty(len(steps), np.int8), 0
    for i in range(len(steps)):
        move = np.complex128(steps[i].move)
        lengths[i], directions[i] = norm(move) / FINEST, heading_of(move)
        for level in levels:
            room += _samples(lengths[i] / (1 << level))
    trips, keys = np.empty(room, np.int32), np.empty(room, np.int64)
    headings, amounts, v = np.empty(room, np.int8), np.empty(room, np.complex64), -1
    for level in levels:
        for i in range(len(steps)):
            step, span, heading = steps[i], lengths[i] / (1 << level), directions[i]
            samples = _samples(span)
            share = 1 / samples
            for sample in range(samples):
                point = step.start + step.move * (
                    (sample + 0.5) * share if span <= MAX_JOINED_CELLS else sample
                )
                key = key_of(code_at(point), level, ANY_MODE)
                if v < 0 or trips[v] != step.trip or headings[v] != heading or keys[v] != key:
                    if _part_at(point, parts) != part:
                        continue
                    v += 1
                    trips[v], keys[v], headings[v], amounts[v] = step.trip, key, heading, 1e-6
                amounts[v] += complex(span * share, step.seconds * share)
    return trips[: v + 1], keys[: v + 1], headings[: v + 1], amounts[: v + 1]
