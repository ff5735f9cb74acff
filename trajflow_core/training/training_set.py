"""What a recipe learns from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data.dataset import TripDataset
from ..model.conditions import Conditions
from ..model.demand import Demand


@dataclass(frozen=True, eq=False)
class TrainingSet:
    dataset: TripDataset
    modes: list[str]
    person: np.ndarray  # see people_of
    held: np.ndarray  # a mask of the trips that only check progress
    min_people: int

    @cached_property
    def journeys(self) -> Conditions:
        return Conditions.of(self.dataset.ends, self.modes)

    @cached_property
    def learned(self) -> "TrainingSet":
        """Without the held-out trips."""
        kept = ~self.held
        return TrainingSet(
            self.dataset.take(kept), self.modes, self.person[kept], self.held[kept], self.min_people
        )

    def demand(self) -> Demand:
        seen = self.learned
        dates = seen.dataset.ends.departure.tz_localize(None)
        return Demand.learn(seen.journeys, dates, seen.person, self.min_people)
