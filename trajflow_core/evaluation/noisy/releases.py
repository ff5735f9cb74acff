"""Every question that the report's pictures ask of the trips. Each answer about real people is noisy.

For the guarantee to hold, a person's records must depend only on their own trips, and on arguments that are
public or come from earlier releases. Nothing else may leave `Releases`.

Answers to real trips are left out: they share a random stream, so one person's requests change the rest.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.clock import Clock
from ...data.dataset import TripDataset
from ...geo import earth, grid
from ...privacy.accountant import UNIT, Accountant, Records, bounded_sums
from ...privacy.people import people_of
from ...privacy.sampling import in_sample
from ..histograms import quantities_of
from ..resampling import POINTS, length_km, resample_dataset

SIZES = 2 ** np.arange(12)  # of one person's set of trips
SIZES_SHARE = 0.02  # of the budget
MOST_MAPPED = 50_000  # trips of each set, roughly


class Sums(NamedTuple):
    values: np.ndarray  # (sets, cells), in people: each adds at most 1 to a cell
    sigmas: np.ndarray  # (sets, 1) of their noise; 0 for a public set


class OwnedTrips(NamedTuple):
    trips: TripDataset
    person: np.ndarray


def are_public(generated: TripDataset) -> bool:
    """Whether they are simulated, or a protected model's own: such trips tell of no one."""
    notes = generated.ends.notes
    is_warned = notes.keys() & {"not_for_sharing", "evaluation_only"}
    return generated.ends.are_simulated or ("protected" in notes and not is_warned)


class Releases:
    """The first set is the real trips. The second is the generated ones, if they are public."""

    def __init__(self, real: TripDataset, generated: TripDataset, accountant: Accountant) -> None:
        self._accountant, person = accountant, people_of(real)
        self._real, self._public = OwnedTrips(real, person), []
        people, trips_each = self._population(person)
        if are_public(generated):
            # In groups of a person's size, so that bounding weighs them as it does the real trips.
            groups = np.random.default_rng(0).permutation(len(generated)) // trips_each
            self._public.append(OwnedTrips(generated, groups))
        self.names = ["Real", "Generated"][: 1 + len(self._public)]
        self._points = [_points_of(self._real, MOST_MAPPED / (people * trips_each))]
        self._points += [_points_of(one, MOST_MAPPED / len(generated)) for one in self._public]

    def areas(self, share: float, level: int) -> pd.Series:
        """By key, the cells of a level in which many people begin trips."""
        ends, person = self._real.trips.ends, self._real.person
        origins = grid.codes_at(earth.to_plane(ends.lat[ends.first], ends.lon[ends.first]))
        codes, keys = pd.factorize(grid.key_of(origins, level, 0), sort=True)
        found = self._accountant.frequent("areas", share, Records(person, codes), list(map(str, keys)))
        return found.set_axis(found.index.astype(np.int64))

    def use(self, share: float, level: int, keys: np.ndarray) -> Sums:
        """For cells of a level, the root of each person's distance there, which lifts the quieter ones."""
        records = [
            points._replace(cell=pd.Index(keys).get_indexer(grid.key_of(points.cell, level, 0)))
            for points in self._points
        ]
        return self._sums(f"cells {level}", share, records, len(keys), power=0.5)

    def modes(self, share: float) -> pd.Series:
        """By name, the modes that many people use."""
        real = self._real
        codes, names = real.trips.ends.table["mode"].str.replace("\0", "").factorize(sort=True)
        return self._accountant.frequent("modes", share, Records(real.person, codes), list(names))

    def trips(self, share: float, quantity: str, edges: np.ndarray, modes: list[str], clock: Clock) -> Sums:
        """Trips by mode and bin. The last mode is all others, and the outer bins take in what lies beyond."""
        bins, records = len(edges) - 1, []
        for one in [self._real, *self._public]:
            table = quantities_of(one.trips, clock)
            mode = pd.Index(modes, dtype="str").get_indexer(pd.Index(table["mode"])) % (len(modes) + 1)
            records.append(Records(one.person, mode * bins + np.digitize(table[quantity], edges[1:-1])))
        return self._sums(quantity, share, records, (len(modes) + 1) * bins)

    def _population(self, person: np.ndarray) -> tuple[float, int]:
        """Roughly, the number of people and the commonest number of trips for one."""
        ids, counts = np.unique(person, return_counts=True)
        size = np.digitize(counts, SIZES[1:] / 2**0.5)
        people = self._accountant.histogram("people", SIZES_SHARE, Records(ids, size), len(SIZES)).values
        return max(1.0, people.sum()), int(SIZES[people.argmax()])

    def _sums(self, name: str, share: float, records: list[Records], size: int, power: float = 1.0) -> Sums:
        real, *public = records
        noisy, sigma = self._accountant.histogram(name, share, real, size, power)
        values = np.vstack([noisy, *(bounded_sums(one, size, power) / UNIT for one in public)])
        return Sums(values, np.array([[sigma]] + [[0.0]] * len(public)))


def _points_of(owned: OwnedTrips, share: float) -> Records:
    """Points along a share of the trips: each one's finest cell, and the kilometres that it stands for."""
    paths = resample_dataset(owned.trips.take(chosen := in_sample(owned.trips.ends, share)))
    x, y, z = paths.transpose(1, 0, 2)
    plane = earth.to_plane(np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x)))
    km = length_km(paths) / POINTS
    return Records(owned.person[chosen].repeat(POINTS), grid.codes_at(plane.ravel()), km.repeat(POINTS))
