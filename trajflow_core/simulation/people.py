"""Who goes where, when and how: one outing from home and back, each day of a week."""

import numpy as np
import pandas as pd

from ..data.regions import box_of
from ..errors import TrajFlowError
from ..geo import earth
from .network import Finder, Network
from .ways import BUS, CAR, TRAIN

TIMEZONE = "Asia/Tokyo"
FIRST_MONDAY = pd.Timestamp("2024-04-01", tz=TIMEZONE).timestamp()
DAYS = 7
WORKING_SHARE = 0.6
FAR_SHARE = 0.3  # of the last day's outings, which no next morning cuts short
CANDIDATES = 6

# For each mode: the kilometres that suit it best, how widely it strays (in logs), and its appeal.
BEST_KM = np.array([0.5, 1.8, 3.5, 7, 30])
TOLERANCE = np.array([0.6, 0.6, 0.6, 1.3, 1.6])
APPEAL = np.array([2.0, 0.5, 0.0, 0.3, 2.8])


class Population:
    """The people of a region."""

    def __init__(self, network: Network, region: str) -> None:
        south, west, north, east = box_of(region)
        self.points, self.density = network.points, network.density
        lat, lon = earth.from_plane(self.points[: len(self.density)])
        self.crossings = np.flatnonzero((south < lat) & (lat < north) & (west < lon) & (lon < east))
        if len(self.crossings) < 100:
            raise TrajFlowError(f"The simulator knows Japan's towns only, and {region!r} holds none.")
        self.crossing = Finder(self.points, self.crossings)
        self.stop = {
            BUS: Finder(self.points, network.bus_stops),
            TRAIN: Finder(self.points, network.stations),
        }

    def outings(self, people: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
        """Person, mode, origin and destination nodes, departure, and seconds of stay."""
        person, count = np.repeat(np.arange(len(people)), DAYS), len(people) * DAYS
        day_of_stay = np.tile(np.arange(DAYS), len(people))
        day = rng.integers(21, size=len(people))[person] + day_of_stay
        homes = self.anywhere(len(people), rng)
        workplaces = self.around(homes, 6000, rng)
        commutes = (rng.random(len(people)) < WORKING_SHARE)[person] & (day % 7 < 5)
        far = (day_of_stay == DAYS - 1) & (rng.random(count) < FAR_SHARE)
        commutes &= ~far

        origin = homes[person]
        errand = np.where(far, self.anywhere(count, rng), self.around(origin, 1600, rng))
        destination = np.where(commutes, workplaces[person], errand)
        habit = rng.gumbel(size=(len(people), len(APPEAL)))[person]
        taste = np.where(commutes[:, None], habit, rng.gumbel(size=habit.shape))
        mode = np.argmax(self.utility(origin, destination) + taste, axis=1)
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

    def anywhere(self, count: int, rng: np.random.Generator) -> np.ndarray:
        density = self.density[self.crossings]
        return rng.choice(self.crossings, count, p=density / density.sum())

    def around(self, homes: np.ndarray, typical: float, rng: np.random.Generator) -> np.ndarray:
        """A place for each home: of a few spots at some distance, the busier are the likelier."""
        shape = (len(homes), CANDIDATES)
        radius = typical * rng.lognormal(0, 0.9, (len(homes), 1))
        spots, gap = self.crossing(self.points[homes, None] + radius * np.exp(2j * np.pi * rng.random(shape)))
        appeal = 2 * np.log(self.density[spots]) - gap / 200 + rng.gumbel(size=shape)
        return spots[np.arange(len(homes)), appeal.argmax(axis=1)]

    def utility(self, origin: np.ndarray, destination: np.ndarray) -> np.ndarray:
        """(outings, modes): how well each mode suits the distance, less the way to the stations."""
        ends = self.points[np.c_[origin, destination]]
        km = np.abs(ends[:, 1] - ends[:, 0]) * earth.ground_scale(ends[:, 0]) / 1000 + 0.1
        utility = APPEAL - (np.log(km[:, None] / BEST_KM) / TOLERANCE) ** 2 / 2
        utility[:, TRAIN] -= 3 * self.stop[TRAIN](ends)[1].sum(axis=1) / 1000 / km
        utility[km > 50, CAR] = utility[km > 50, TRAIN] - 1  # about a quarter of long journeys are driven
        return utility
