"""The trips that attacks are tried on: a sample of each group of people."""

from collections.abc import Sequence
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


class Group(NamedTuple):
    """Some people's trips, such as a model's members' or outsiders'."""

    trips: TripDataset
    person: np.ndarray  # see people_of

    def take(self, index: np.ndarray) -> "Group":
        return Group(self.trips.take(index), self.person[index])

    def sample(self, count: int, each: int = 1) -> "Targets":
        """Always the same `count` trips: about `each` a person, or more if there are too few people."""
        random = np.random.default_rng(0)
        order = random.permutation(len(self.person))
        _, person, sizes = np.unique(self.person[order], return_inverse=True, return_counts=True)
        queue = random.permutation(len(sizes))
        enough = np.searchsorted(np.cumsum(np.minimum(sizes[queue], each)), count) + 1
        chosen = np.isin(person, queue[: max(enough, 2 * MIN_GROUP_PEOPLE)])
        turn = pd.Series(person[chosen]).groupby(person[chosen]).cumcount().to_numpy()
        rows = order[chosen][np.argsort(turn, kind="stable")[:count]]
        return Targets(self.trips.take(rows).load(), self.person[rows])


@dataclass(frozen=True, eq=False)
class Targets:
    trips: Trips
    person: np.ndarray

    @staticmethod
    def of(groups: Sequence[Group], most: int) -> "Targets":
        """As many trips of each group, and at most so many in all. Groups must number their people apart."""
        count = min(most // len(groups), *(len(group.trips) for group in groups))
        samples = [group.sample(count, TRIPS_PER_PERSON) for group in groups]
        trips = Trips.concat([sample.trips for sample in samples])
        table = trips.table.assign(trip_id=trips.table.index.astype("str"))
        return Targets(replace(trips, table=table), np.concatenate([sample.person for sample in samples]))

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
