"""What a recipe learns from."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..data.dataset import TripDataset
from ..model.conditions import Conditions
from ..model.demand import Demand
from ..model.demand.demand import days_of_each_kind
from ..network import Network


@dataclass(frozen=True, eq=False)
class TrainingSet:
    trips: TripDataset
    modes: list[str]
    held: np.ndarray  # a mask of the validation trips, which only check progress
    network: Path | Network | None = None  # a map, or its file
    profiles: dict[str, str] = field(default_factory=dict)  # on it, as far as the user gave them

    def take(self, index: np.ndarray) -> "TrainingSet":
        return replace(self, trips=self.trips.take(index), held=self.held[index])

    @cached_property
    def conditions(self) -> Conditions:
        return Conditions.of(self.trips.ends, self.modes)

    @cached_property
    def learned(self) -> "TrainingSet":
        """Without the validation trips."""
        return self.take(~self.held)

    def demand(self) -> Demand:
        seen = self.learned
        dates, trips = np.unique(seen.trips.ends.local_departure().to_numpy("M8[D]"), return_counts=True)
        days = days_of_each_kind(trips, ~np.is_busday(dates)).clip(1)
        return Demand.learn(seen.conditions, 1 / days[(seen.conditions.hour >= 24).astype(int)])
