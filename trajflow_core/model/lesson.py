"""What a recipe learns from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..files.stock import Stock
from .demand import Demand
from .journeys import Journeys


@dataclass(frozen=True, eq=False)
class Lesson:
    stock: Stock
    modes: list[str]
    person: np.ndarray  # see people_of
    held: np.ndarray  # a mask of the trips that only check progress
    min_people: int

    @cached_property
    def journeys(self) -> Journeys:
        return Journeys.of(self.stock.ends, self.modes)

    @cached_property
    def learned(self) -> "Lesson":
        """Without the held-out trips."""
        kept = ~self.held
        return Lesson(self.stock.take(kept), self.modes, self.person[kept], self.held[kept], self.min_people)

    def demand(self) -> Demand:
        seen = self.learned
        dates = seen.stock.ends.departure.tz_localize(None)
        return Demand.learn(seen.journeys, dates, seen.person, self.min_people)
