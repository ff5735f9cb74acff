"""One gently warped street grid for the whole country, built wherever enough people live."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from .modes import AVENUE, STREET

STREET_SPACING = 230  # between streets, in the plane: about 190 m on the ground in Tokyo
STREETS_PER_BLOCK = 5  # streets from one avenue to the next
MIN_DENSITY = 450  # people a block
MISSING_STREETS = 0.2
SIGNAL_SECONDS = 15


class Streets(NamedTuple):
    points: np.ndarray  # junctions, in the plane
    density: np.ndarray  # people in each junction's block
    edges: pd.DataFrame  # a, b, road_class, speed_factor, delay, line (which street) and along (where on it)


def street_grid(centres: np.ndarray, people: np.ndarray, land: shapely.Geometry) -> Streets:
    """Streets around settlements of so many people."""
    rng = np.random.default_rng(0)  # the country is the same whatever the simulation's seed
    blocks = settled_blocks(centres, people)
    cells = (
        STREETS_PER_BLOCK * blocks.index.to_numpy()[:, None] + square_of_cells(np.arange(STREETS_PER_BLOCK))
    ).ravel()
    points, density = warped(cells * STREET_SPACING), np.repeat(blocks.to_numpy(), STREETS_PER_BLOCK**2)
    on_land = shapely.contains_xy(land, points.real, points.imag)
    cells, index = cells[on_land], pd.Index(cells[on_land])
    edges = []
    for step in (1, 1j):
        along, across = (cells / step).real.astype(int), (cells / step).imag.astype(int)
        avenue = across % STREETS_PER_BLOCK == 0
        neighbour = index.get_indexer(pd.Index(cells + step))
        columns = {
            "a": np.arange(len(cells)),
            "b": neighbour,
            "road_class": np.where(avenue, AVENUE, STREET),
            # Some streets are quicker along their whole length, so that routes gather on them.
            "speed_factor": rng.uniform(0.85, 1.15, 997)[across % 997],
            "delay": SIGNAL_SECONDS * (along % STREETS_PER_BLOCK == 0),
            "line": 2 * across + (step == 1j),
            "along": along,
        }
        built = (neighbour >= 0) & (avenue | (rng.random(len(cells)) > MISSING_STREETS))
        edges.append(pd.DataFrame(columns)[built])
    return Streets(points[on_land], density[on_land], pd.concat(edges))


def settled_blocks(centres: np.ndarray, people: np.ndarray) -> pd.Series:
    """People by block (east + i north), thinning out from each centre; a larger town spreads further."""
    blocks, counts = [], []
    for centre, count in zip(
        np.round(unwarped(centres) / (STREET_SPACING * STREETS_PER_BLOCK)), people, strict=True
    ):
        spread = 0.028 * count**0.34
        around = square_of_cells(np.arange(-int(7 * spread), int(7 * spread) + 1))
        share = np.exp(-np.abs(around) / spread)
        blocks.append(centre + around)
        counts.append(count * share / share.sum())
    density = pd.Series(np.concatenate(counts)).groupby(np.concatenate(blocks), sort=False).sum()
    return density[density > MIN_DENSITY]


def square_of_cells(steps: np.ndarray) -> np.ndarray:
    return (steps[:, None] + 1j * steps).ravel()


def warped(points: np.ndarray) -> np.ndarray:
    """A fixed, smooth distortion that gives each district its own bearing."""
    x, y = points.real, points.imag
    for wave, height in ((6100, 1300), (1900, 330), (610, 55)):
        x = x + height * np.sin((y + 0.4 * x) / wave)
        y = y + height * np.sin((x - 0.4 * y) / wave)
    return x + 1j * y


def unwarped(points: np.ndarray) -> np.ndarray:
    guess = points
    for _ in range(20):
        guess = guess + (points - warped(guess)) / 2
    return guess
