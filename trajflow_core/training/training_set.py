"""What a recipe learns from."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..data.dataset import TripDataset
from ..model.conditions import Conditions
from ..model.demand import Demand


@dataclass(frozen=True, eq=False)
class TrainingSet:
    trips: TripDataset
    modes: list[str]
    person: np.ndarray  # see people_of
    held: np.ndarray  # a mask of the validation trips, which only check progress
    min_people: int
    network: Path | None = None  # a map's file
    profiles: dict[str, str] = field(default_factory=dict)  # on it, as far as the user gave them

    def take(self, index: np.ndarray) -> "TrainingSet":
        return replace(self, trips=self.trips.take(index), person=self.person[index], held=self.held[index])

    @cached_property
    def conditions(self) -> Conditions:
        return Conditions.of(self.trips.ends, self.modes)

    @cached_property
    def learned(self) -> "TrainingSet":
        """Without the validation trips."""
        return self.take(~self.held)

    def demand(self) -> Demand:
        seen = self.learned
        dates = seen.trips.ends.departure.tz_localize(None)
        return Demand.learn(seen.conditions, dates, seen.person, self.min_people)
