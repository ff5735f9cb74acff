"""The trips that attacks are tried on: as many that a model learned from as of other people."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data.dataset import TripDataset
from ..data.trips import Trips
from .estimates import normal_scores
from .findings import MIN_GROUP_PEOPLE
from .neighbours import NeighbourIndex, ResampledPaths, nearest_of_others

TRIPS_PER_PERSON = 10  # wanted of each person in a sample, so that people can be attacked too


class GroupSample(NamedTuple):
    """Some of a group's trips, in memory."""

    trips: Trips
    person: np.ndarray


class Group(NamedTuple):
    """The members, whom a model learned from, or the outsiders, whom it did not."""

    trips: TripDataset
    person: np.ndarray  # see people_of

    def take(self, index: np.ndarray) -> "Group":
        return Group(self.trips.take(index), self.person[index])

    def sample(self, count: int) -> "GroupSample":
        """Always the same `count` trips, shared among people as evenly as their trips allow."""
        random = np.random.default_rng(0)
        order = random.permutation(len(self.person))
        _, person, sizes = np.unique(self.person[order], return_inverse=True, return_counts=True)
        queue = random.permutation(len(sizes))
        enough = np.searchsorted(np.cumsum(np.minimum(sizes[queue], TRIPS_PER_PERSON)), count) + 1
        chosen = np.isin(person, queue[: max(enough, 2 * MIN_GROUP_PEOPLE)])
        turn = pd.Series(person[chosen]).groupby(person[chosen]).cumcount().to_numpy()
        rows = order[chosen][np.argsort(turn, kind="stable")[:count]]
        return GroupSample(self.trips.take(rows).load(), self.person[rows])


@dataclass(frozen=True, eq=False)
class Targets:
    trips: Trips  # members first
    person: np.ndarray
    member: np.ndarray

    @staticmethod
    def of(members: Group, outsiders: Group, most: int) -> "Targets":
        """The two groups must number their people apart."""
        count = min(most, len(members.trips), len(outsiders.trips))
        inside, outside = members.sample(count), outsiders.sample(count)
        trips = Trips.concat([inside.trips, outside.trips])
        table = trips.table.assign(trip_id=trips.table.index.astype("str"))
        return Targets(
            replace(trips, table=table), np.r_[inside.person, outside.person], np.arange(2 * count) < count
        )

    @cached_property
    def paths(self) -> ResampledPaths:
        return ResampledPaths.of(self.trips)

    @cached_property
    def covariates(self) -> np.ndarray:
        """(trips, n) features that make a trip easy or hard for any model, member or not."""
        trips, resampled = self.trips, self.paths.resampled
        near, steps = NeighbourIndex(self.paths).near(self.paths), np.diff(resampled)
        rarity = [
            nearest_of_others(metres, self.person[near.rows], self.person)
            for metres in (near.one_way, near.two_way)
        ]
        directness = np.abs(steps.sum(axis=1)) / (np.abs(steps).sum(axis=1) + 1)
        bends = np.abs(np.angle(steps[:, 1:] * steps[:, :-1].conj())).sum(axis=1)
        sizes = [trips.length, trips.length / trips.duration, np.diff(trips.offsets)]
        numbers = np.stack(
            [normal_scores(covariate) for covariate in (*rarity, directness, bends, *sizes)], axis=1
        )
        return np.c_[pd.get_dummies(trips.table["mode"]).to_numpy(float), numbers, numbers**2]
