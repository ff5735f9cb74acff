"""Japan's standard grid squares (JIS X 0410). Level 1 is 80 km, level 3 is 1 km, and level 6 is 125 m."""

import re

import numpy as np
import pandas as pd

LEVELS = range(1, 7)
SPLITS = (8, 10, 2, 2, 2)  # of each level's sides, to make the next
PER_DEGREE = np.array([1.5, 1])  # level-1 squares, north and east
CORNER = np.array([0, 100])
METRES = dict(zip(LEVELS, (80_000, 10_000, 1000, 500, 250, 125), strict=True))  # roughly
CODE = r"\d{4}([0-7]{2}(\d\d[1-4]{0,3})?)?"
# The standard's other squares: a quarter of one of level 2, and a fifth of its side.
FIVE_KM, TWO_KM = r"\d{4}[0-7]{2}[1-4]", r"\d{4}[0-7]{2}[02468]{2}5"


def codes_at(lat: np.ndarray, lon: np.ndarray, level: int = 3) -> pd.Series:
    """Each point's code. The grid spans 0 to 66.7 N and 100 to 180 E; beyond it codes are missing."""
    splits = SPLITS[: level - 1]
    squares = (np.column_stack([lat, lon]) - CORNER) * PER_DEGREE
    reached = ((squares >= 0) & (squares < 100)).all(axis=1)
    # The nudge keeps a point on a square's edge from slipping into the square before.
    cell = np.floor(squares * np.prod(splits) + 1e-9).astype(np.int64)
    code, digits = np.zeros(len(cell), np.int64), 0
    for split in reversed(splits):
        cell, within = np.divmod(cell, split)
        north, east = within.T
        code += (north * 2 + east + 1 if split == 2 else north * 10 + east) * 10**digits
        digits += 1 if split == 2 else 2
    code += (cell[:, 0] * 100 + cell[:, 1]) * 10**digits
    return pd.Series(code).astype("str").str.pad(digits + 4, fillchar="0").where(reached)


def bounds_of(code: str) -> tuple[float, float, float, float] | None:
    """West, south, east and north of a square, or None if this is no code."""
    if not re.fullmatch(f"{CODE}|{FIVE_KM}|{TWO_KM}", code):
        return None
    steps, splits = [(int(code[at]), int(code[at + 1])) for at in (4, 6) if at + 1 < len(code)], [*SPLITS]
    if re.fullmatch(TWO_KM, code):
        steps[1], splits[1] = (steps[1][0] // 2, steps[1][1] // 2), 5
    elif re.fullmatch(FIVE_KM, code):
        steps, splits[1] = [*steps, divmod(int(code[6]) - 1, 2)], 2
    else:
        steps += [divmod(int(quarter) - 1, 2) for quarter in code[8:]]
    cell, size = np.array([int(code[:2]), int(code[2:4])]), 1 / PER_DEGREE
    for split, step in zip(splits, steps, strict=False):
        cell, size = cell * split + step, size / split
    (south, west), (north, east) = CORNER + cell * size, CORNER + (cell + 1) * size
    return west, south, east, north
