"""Which ways trips take between busy pairs of zones."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from ..geo import earth
from .density import ZONE_METRES, cell_ids, centres

FEWEST_REAL, FEWEST_GENERATED = 15, 5  # trips of a busy pair
FEWEST_METRES = 1.8 * ZONE_METRES  # between their centres: neighbouring zones leave no choice of route
MOST_PAIRS = 20  # of each mode, by the kilometres of their real trips
BESIDE = 1.6  # cells' widths: takes in the cells round a cell


class BusyPair(NamedTuple):
    """One mode's trips from one zone to another, and the cells that they pass outside those zones."""

    mode: str
    zones: pd.DataFrame  # lat and lon of the origin's and the destination's
    km: float  # of its real trips together
    rows: np.ndarray  # of its trips, real and generated
    cells: pd.DataFrame  # lat and lon
    through: csr_array  # (cells, trips)
    beside: csr_array  # through the cell or one next to it

    def worst_cell(self, generated: np.ndarray) -> tuple[int, float, float]:
        """Where the shares of real and of generated trips differ most, and those shares.

        The side with the lesser share may pass in the next cell, as a road may lie on the edge of one.
        """
        sides = np.c_[~generated[self.rows], generated[self.rows]]
        weights = sides / sides.sum(axis=0).clip(1)
        through, beside = self.through @ weights, self.beside @ weights
        cell, side = np.divmod(np.argmax(through - beside[:, ::-1]), 2)
        greater = through[cell, side]
        lesser = min(greater, beside[cell, 1 - side])
        return (cell, lesser, greater) if side else (cell, greater, lesser)


def busy_pairs(
    trips: pd.DataFrame, generated: np.ndarray, visits: csr_array, cells: pd.DataFrame
) -> list[BusyPair]:
    """`trips` have a mode, two zones and their km each, and `visits` are (trips, cells)."""
    key = ["mode", "origin", "destination"]
    sums = (
        trips[key]
        .assign(real=~generated, generated=generated, km=trips["km"] * ~generated)
        .groupby(key)
        .sum()
    )
    origin, destination = (
        centres(sums.index.get_level_values(end), ZONE_METRES).to_numpy()[:, :2].T for end in key[1:]
    )
    enough = (sums["real"] >= FEWEST_REAL) & (sums["generated"] >= FEWEST_GENERATED)
    busy = sums[enough & (earth.distance(*origin, *destination) > FEWEST_METRES)]
    busy = busy.sort_values("km", ascending=False, kind="stable").groupby("mode").head(MOST_PAIRS)
    pair = busy.index.get_indexer(pd.MultiIndex.from_frame(trips[key]))
    zone = cell_ids(*np.radians(cells[["lat", "lon"]].to_numpy().T), ZONE_METRES)
    pairs = []
    for number, (mode, *zones) in enumerate(busy.index):
        rows = np.flatnonzero(pair == number)
        passed = np.unique(visits[rows].indices)
        through, own = visits[rows][:, passed].T.tocsr(), cells.iloc[passed]
        if (between := ~np.isin(zone[passed], zones)).any():
            tree = KDTree(earth.to_space(own["lat"], own["lon"]))
            near = tree.sparse_distance_matrix(tree, BESIDE * own["metres"].iloc[0], output_type="ndarray")
            beside = csr_array((np.ones(len(near)), (near["i"], near["j"]))) @ through > 0
            ends = centres(pd.Index(zones), ZONE_METRES)
            pairs.append(
                BusyPair(
                    mode, ends, busy["km"].iloc[number], rows, own[between], through[between], beside[between]
                )
            )
    return pairs


def share_error(pairs: list[BusyPair], generated: np.ndarray) -> float:
    """The greatest difference in a route's share, averaged over the pairs by their real kilometres."""
    errors = [abs(np.subtract(*pair.worst_cell(generated)[1:])) for pair in pairs]
    weights = [pair.km for pair in pairs]
    return float(np.average(errors, weights=weights)) if sum(weights) else np.nan


def route_table(pairs: list[BusyPair], generated: np.ndarray) -> pd.DataFrame:
    """A row for each pair, the busiest first: the place where the shares differ most, and those shares."""
    rows = []
    for pair in pairs:
        cell, *shares = pair.worst_cell(generated)
        places = pd.concat([pair.zones, pair.cells.iloc[[cell]]])[["lat", "lon"]].to_numpy().round(4)
        rows.append([pair.mode, *places.ravel(), np.count_nonzero(~generated[pair.rows]), *shares])
    positions = [f"{place}_{axis}" for place in ("origin", "destination", "via") for axis in ("lat", "lon")]
    return pd.DataFrame(rows, columns=["mode", *positions, "real_trips", "real_share", "generated_share"])
