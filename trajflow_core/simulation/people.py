"""Who goes where, when and how: one tour, from home and back, on each day of a week."""

import numpy as np
import pandas as pd

from ..data.regions import box_of
from ..errors import TrajFlowError
from ..geo import earth
from .country import Country, NearestNode
from .modes import BUS, CAR, TRAIN

TIMEZONE = "Asia/Tokyo"
FIRST_MONDAY = pd.Timestamp("2024-04-01", tz=TIMEZONE).timestamp()
DAYS = 7
WORKING_SHARE = 0.6
LONG_DISTANCE_SHARE = 0.3  # of the last day's tours, which no next morning cuts short
CANDIDATES = 6

# For each mode: the kilometres that suit it best, their spread in logs, and its constant in the logit model.
BEST_KM = np.array([0.5, 1.8, 3.5, 7, 30])
LOG_KM_SPREAD = np.array([0.6, 0.6, 0.6, 1.3, 1.6])
MODE_CONSTANT = np.array([2.0, 0.5, 0.0, 0.3, 2.8])


class Population:
    """The people of a region."""

    def __init__(self, country: Country, region: str) -> None:
        south, west, north, east = box_of(region)
        self.points, self.density = country.points, country.density
        lat, lon = earth.from_plane(self.points[: len(self.density)])
        self.junctions = np.flatnonzero((south < lat) & (lat < north) & (west < lon) & (lon < east))
        if len(self.junctions) < 100:
            raise TrajFlowError(f"The simulator knows Japan's towns only, and {region!r} holds none.")
        self.junction = NearestNode(self.points, self.junctions)
        self.stop = {
            BUS: NearestNode(self.points, country.bus_stops),
            TRAIN: NearestNode(self.points, country.stations),
        }

    def tours(self, people: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
        """Person, mode, origin and destination nodes, departure, and seconds of stay."""
        person, count = np.repeat(np.arange(len(people)), DAYS), len(people) * DAYS
        day_of_stay = np.tile(np.arange(DAYS), len(people))
        day = rng.integers(21, size=len(people))[person] + day_of_stay
        homes = self.draw_by_density(len(people), rng)
        workplaces = self.draw_near(homes, 6000, rng)
        commutes = (rng.random(len(people)) < WORKING_SHARE)[person] & (day % 7 < 5)
        far = (day_of_stay == DAYS - 1) & (rng.random(count) < LONG_DISTANCE_SHARE)
        commutes &= ~far

        origin = homes[person]
        errand = np.where(far, self.draw_by_density(count, rng), self.draw_near(origin, 1600, rng))
        destination = np.where(commutes, workplaces[person], errand)
        habit = rng.gumbel(size=(len(people), len(MODE_CONSTANT)))[person]
        preference = np.where(commutes[:, None], habit, rng.gumbel(size=habit.shape))
        mode = np.argmax(self.utility(origin, destination) + preference, axis=1)
        for served, stop in self.stop.items():
            for end in (origin, destination):
                end[mode == served] = stop(self.points[end[mode == served]])[0]

        rush_hour = rng.normal(7.9, 0.7, len(people))[person] + rng.normal(0, 0.15, count)
        hour = np.select(
            [commutes, far], [rush_hour, rng.triangular(6, 9, 14, count)], rng.triangular(7, 11, 21, count)
        )
        stay = np.where(commutes, rng.normal(9.5, 1, count), rng.uniform(0.3, 3, count))
        return pd.DataFrame(
            {
                "person": people[person],
                "mode": mode,
                "origin": origin,
                "destination": destination,
                "depart": FIRST_MONDAY + 86400 * day + 3600 * hour,
                "stay": 3600 * stay,
            }
        )

    def draw_by_density(self, count: int, rng: np.random.Generator) -> np.ndarray:
        density = self.density[self.junctions]
        return rng.choice(self.junctions, count, p=density / density.sum())

    def draw_near(self, homes: np.ndarray, typical: float, rng: np.random.Generator) -> np.ndarray:
        """A place for each home: of a few candidates at some distance, the denser are the likelier."""
        shape = (len(homes), CANDIDATES)
        radius = typical * rng.lognormal(0, 0.9, (len(homes), 1))
        candidates, distance = self.junction(
            self.points[homes, None] + radius * np.exp(2j * np.pi * rng.random(shape))
        )
        utility = 2 * np.log(self.density[candidates]) - distance / 200 + rng.gumbel(size=shape)
        return candidates[np.arange(len(homes)), utility.argmax(axis=1)]

    def utility(self, origin: np.ndarray, destination: np.ndarray) -> np.ndarray:
        """(tours, modes): how well each mode suits the distance, less the way to the stations."""
        ends = self.points[np.c_[origin, destination]]
        km = np.abs(ends[:, 1] - ends[:, 0]) * earth.ground_scale(ends[:, 0]) / 1000 + 0.1
        utility = MODE_CONSTANT - (np.log(km[:, None] / BEST_KM) / LOG_KM_SPREAD) ** 2 / 2
        utility[:, TRAIN] -= 3 * self.stop[TRAIN](ends)[1].sum(axis=1) / 1000 / km
        utility[km > 50, CAR] = utility[km > 50, TRAIN] - 1  # about a quarter of long journeys are driven
        return utility
