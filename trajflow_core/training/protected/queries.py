"""Every question that a protected model asks of the trips. Each answer is a noisy release.

For the guarantee to hold, each method's records of a person must depend only on that person's own trips
and on its arguments, which are public or come from earlier releases. Nothing else may leave this class.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...data.clock import Clock
from ...data.dataset import TripDataset
from ...data.trips import Trips
from ...geo import grid
from ...geo.paths import Paths
from ...model.atlas import Atlas
from ...model.atlas.visits import steps_of, visits_of
from ...model.conditions import HOURS, Conditions, hour_of
from ...model.links.groups import PERIOD_HOURS, PERIODS
from ...model.speed.time_steps import BINS, observe
from ...network import Network
from ...network.bridging import match_and_bridge
from ...network.profiles import NONE, standard_name
from ...network.search import OFF
from ...privacy.accountant import Accountant, Noisy, Records
from ...privacy.sampling import in_sample
from ...runtime.ragged import row_of
from . import bins
from .zones import Zones

AREA_LEVEL = 10  # of the grid: cells of about 30 km
# Counts over many cells are rooted before they are bounded, which spends the noise on rare places too.
ROOT = 0.5
WEEK, FIRST_MONDAY = 7 * 86400, 4 * 86400


class Queries:
    def __init__(self, trips: TripDataset, person: np.ndarray, accountant: Accountant) -> None:
        self._dataset, self._person, self._accountant = trips, person, accountant
        self._mode, self._modes = np.zeros(len(trips), np.int64), 1
        self._sampled_fraction, self._clock = 1.0, Clock("UTC")

    def sigma(self, share: float) -> float:
        return self._accountant.sigma(share)

    # Who, how much, and in which modes.

    def people(self, share: float) -> Noisy:
        return self._histogram("people", share, 0 * self._person, (1,))

    def activity(self, share: float) -> Noisy:
        """(2, COUNTS): people by their number of trips, and by the mean fixes of those."""
        person, _, trips = np.unique(self._person, return_inverse=True, return_counts=True)
        fixes = np.bincount(self._person, self._dataset.sizes)[person] / trips
        cell = np.r_[bins.COUNTS.of(trips), bins.COUNTS.size + bins.COUNTS.of(fixes)]
        return self._histogram("activity", share, cell, (2, bins.COUNTS.size), np.tile(person, 2))

    def mode_names(self, share: float) -> list[str]:
        """Those that many people use."""
        names = self._dataset.ends.table["mode"].str.replace("\0", "")
        codes, distinct = names.factorize(sort=True)
        return list(
            self._accountant.frequent("mode names", share, Records(self._person, codes), list(distinct)).index
        )

    def modes(self, share: float, names: list[str]) -> Noisy:
        """A trip whose mode is not among the names counts under the standard name of its profile."""
        return self._histogram("modes", share, self._mode_among(names), (len(names),), power=ROOT)

    def keep_modes(self, names: list[str], kept: np.ndarray) -> None:
        """From now on modes are numbered among `names[kept]`, and trips in others are left out."""
        mode = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)[self._mode_among(names)]
        self._dataset, self._person = self._dataset.take(mode >= 0), self._person[mode >= 0]
        self._mode, self._modes = mode[mode >= 0], int(kept.sum())

    def sample(self, fraction: float) -> None:
        """From now on, queries that need every fix use this fraction of the trips, chosen by hashes."""
        self._sampled_fraction = fraction

    def use_timezone(self, timezone: str, by_origin: bool = False) -> None:
        """By origin, a trip's zone depends on that trip and a public map alone."""
        self._clock = Clock(timezone, by_origin)

    # Where and when.

    def areas(self, share: float) -> pd.Series:
        """By key, the large cells in which many people begin trips."""
        codes, keys = pd.factorize(grid.key_of(self._end_codes[0], AREA_LEVEL, 0), sort=True)
        found = self._accountant.frequent("areas", share, Records(self._person, codes), list(map(str, keys)))
        return found.set_axis(found.index.astype(np.int64))

    def weeks(self, share: float) -> pd.Series:
        """By the date of its Monday, the weeks that hold many people's middle trip."""
        ends = self._dataset.ends
        middle = pd.Series(ends.time[ends.first]).groupby(self._person).median()
        mondays = ((middle - FIRST_MONDAY) // WEEK * WEEK + FIRST_MONDAY).to_numpy().astype("datetime64[s]")
        codes, days = pd.factorize(np.datetime_as_string(mondays, "D"), sort=True)
        return self._accountant.frequent("weeks", share, Records(middle.index.to_numpy(), codes), list(days))

    def days(self, share: float, monday: str) -> Noisy:
        """Trips by local date, in DAYS from that one."""
        day = (self._dataset.ends.local_departure(self._clock) - pd.Timestamp(monday)).days.to_numpy()
        return self._histogram(
            "days", share, (day - bins.DAYS[0]).clip(0, len(bins.DAYS) - 1), bins.DAYS.shape
        )

    def ends(self, share: float, level: int, keys: np.ndarray) -> Noisy:
        """In sorted cells of a level, whose layers are those of EndpointDistribution."""
        own = [grid.key_of(codes, level, 2 * self._mode + side) for side, codes in enumerate(self._end_codes)]
        cell = _position(keys, np.concatenate(own))
        return self._histogram(f"ends {level}", share, cell, keys.shape, np.tile(self._person, 2), power=ROOT)

    def pairs(self, share: float, zones: Zones) -> Noisy:
        origin, destination = (zones.of(codes) for codes in self._end_codes)
        return self._histogram(
            "zone pairs", share, origin * len(zones) + destination, (len(zones),) * 2, power=ROOT
        )

    def distances(self, share: float) -> Noisy:
        apart = np.abs(self._conditions.destination - self._conditions.origin)
        return self._by_mode(
            "distances", share, [bins.PLANE_DISTANCES.of(apart)], (bins.PLANE_DISTANCES.size,), ROOT
        )

    def hours(self, share: float) -> Noisy:
        return self._by_mode("hours", share, [self._hour.astype(np.int64)], (HOURS,))

    def zone_hours(self, share: float, zones: Zones) -> Noisy:
        """(zones, periods of the day)."""
        shape = len(zones), 24 // PERIOD_HOURS
        cell = zones.of(self._end_codes[0]) * shape[1] + (self._hour % 24 // PERIOD_HOURS).astype(np.int64)
        return self._histogram("zone hours", share, cell, shape, power=ROOT)

    # How far and how fast.

    def detours(self, share: float) -> Noisy:
        distance = self._conditions.distance
        cells = [bins.DISTANCES.of(distance), bins.DETOURS.of(bins.detour_of(self._dataset.length, distance))]
        return self._by_mode("detours", share, cells, (bins.DISTANCES.size, bins.DETOURS.size), ROOT)

    def speeds(self, share: float) -> Noisy:
        cells = [bins.DISTANCES.of(self._conditions.distance), bins.SPEEDS.of(self._mean_speed)]
        return self._by_mode("speeds", share, cells, (bins.DISTANCES.size, bins.SPEEDS.size), ROOT)

    def durations(self, share: float) -> Noisy:
        cell = bins.DURATIONS.of(self._dataset.ends.duration)
        return self._by_mode("durations", share, [cell], (bins.DURATIONS.size,), ROOT)

    def period_speeds(self, share: float, usual: np.ndarray) -> Noisy:
        """(modes, PERIODS, 2); see `_slow_and_fast`. `usual` are (modes, DISTANCES) m/s."""
        ratio = self._mean_speed / usual[self._mode, bins.DISTANCES.of(self._conditions.distance)]
        cell = self._mode * PERIODS + (self._hour // PERIOD_HOURS).astype(np.int64)
        return self._slow_and_fast(
            "period speeds", share, self._person, cell, (self._modes, PERIODS), ratio, 1.0
        )

    def intervals(self, share: float) -> Noisy:
        trips, person, mode = self._sample
        seconds, trip = (
            np.delete(np.diff(trips.time), trips.last[:-1]),
            np.delete(row_of(trips.offsets), trips.last),
        )
        nearest = np.searchsorted(np.sqrt(bins.INTERVALS[1:] * bins.INTERVALS[:-1]), seconds)
        shape = self._modes, len(bins.INTERVALS)
        return self._histogram("intervals", share, mode[trip] * shape[1] + nearest, shape, person[trip])

    def transitions(self, share: float, atlas: Atlas) -> Noisy:
        """(modes, TRANSITION_FEATURES, values, bins) of the speed model's time steps."""
        trips, person, mode = self._sample
        trip, features, speed = observe(
            self._paths, mode, np.zeros(len(mode)), trips.time, atlas.speeds, len(trips.time)
        )
        count = len(bins.TRANSITION_FEATURES)
        shape = self._modes, count, -(-BINS // bins.VALUES_JOINED), BINS // bins.BINS_JOINED
        values = features[:, bins.TRANSITION_FEATURES] // bins.VALUES_JOINED
        cells = mode[trip, None], np.arange(count), values, speed[:, None] // bins.BINS_JOINED
        cell = np.ravel_multi_index(cells, shape).ravel()
        return self._histogram(
            "speed transitions", share, cell, shape, person[trip].repeat(count), power=ROOT
        )

    # On which streets.

    def streets(self, share: float, level: int, keys: np.ndarray) -> Noisy:
        """The way travelled in sorted cells of a level, whose layers are those of the atlas."""
        person, own, amounts = self._visits(level)
        return self._histogram(
            f"streets {level}", share, _position(keys, own), keys.shape, person, amounts.real, ROOT
        )

    def street_speeds(self, share: float, level: int, keys: np.ndarray, usual: np.ndarray) -> Noisy:
        """(keys, 2) for those cells, against each mode's usual m/s."""
        person, own, amounts = self._visits(level)
        cell = _position(keys, own)
        metres = amounts.real * np.append(grid.squares(keys)[1], 0)[cell]
        ratio = metres / amounts.imag / usual[grid.parts_of(own)[2] - 1]
        return self._slow_and_fast("street speeds", share, person, cell, keys.shape, ratio, amounts.real)

    def match_to(self, network: Network, profiles: list[int]) -> None:
        """Before any question on links. Each trip is matched alone."""
        trips, person, mode = self._sample
        parts = [[np.zeros(0, np.int64)] * 4 + [np.zeros(0)] * 2]
        for m, profile in enumerate(profiles):
            if profile != NONE and len(rows := np.flatnonzero(mode == m)):
                some = trips.take(rows)
                found = match_and_bridge(network, profile, Paths.of(some), some.time)
                trip = rows[row_of(found.offsets)]
                parts.append([trip, person[trip], mode[trip], found.link, found.metres, found.seconds])
        self._network, self._pieces = network, list(map(np.concatenate, zip(*parts, strict=True)))

    def coverage(self, share: float) -> Noisy:
        """(modes, 2): the way off and on the network, of trips that touch it."""
        trip, person, mode, link, metres, _ = self._pieces
        touches = np.bincount(trip, link != OFF)[trip] > 0
        amount = metres / np.bincount(trip, metres)[trip] * touches
        return self._histogram("coverage", share, 2 * mode + (link != OFF), (self._modes, 2), person, amount)

    def links(self, share: float, keys: np.ndarray) -> Noisy:
        """Passes, for sorted keys of mode * links + link."""
        _, person, mode, link, metres, _ = self._pieces
        cell = np.where(link == OFF, -1, _position(keys, mode * len(self._network.length) + link))
        return self._histogram(
            "links", share, cell, keys.shape, person, metres / self._network.length[link], ROOT
        )

    def link_speeds(self, share: float, group: np.ndarray, usual: np.ndarray) -> Noisy:
        """(modes, groups, 2), for each link's group, against (modes, links) m/s."""
        _, person, mode, link, metres, seconds = self._pieces
        shape = self._modes, int(group.max()) + 1
        cell = np.where(link == OFF, -1, mode * shape[1] + group[link])
        return self._slow_and_fast(
            "link speeds", share, person, cell, shape, metres / seconds / usual[mode, link], metres
        )

    def _histogram(
        self,
        name: str,
        share: float,
        cell: np.ndarray,
        shape: tuple[int, ...],
        person: np.ndarray | None = None,
        amount: np.ndarray | float = 1.0,
        power: float = 1.0,
    ) -> Noisy:
        """Without `person`, there is a record for each trip."""
        records = Records(self._person if person is None else person, cell, amount)
        values, sigma = self._accountant.histogram(name, share, records, int(np.prod(shape)), power)
        return Noisy(values.reshape(shape), sigma)

    def _by_mode(
        self, name: str, share: float, cells: list[np.ndarray], shape: tuple[int, ...], power: float = 1.0
    ) -> Noisy:
        shape = self._modes, *shape
        return self._histogram(
            name, share, np.ravel_multi_index((self._mode, *cells), shape), shape, power=power
        )

    def _slow_and_fast(
        self,
        name: str,
        share: float,
        person: np.ndarray,
        cell: np.ndarray,
        shape: tuple[int, ...],
        ratio: np.ndarray,
        amount: np.ndarray | float,
    ) -> Noisy:
        """A mean speed as a histogram: each amount is split between two bins by the log of its ratio."""
        fast = (np.log(np.maximum(ratio, 1e-9)) / bins.SPEED_RANGE).clip(-1, 1) / 2 + 0.5
        cells, amounts = np.r_[2 * cell, 2 * cell + 1], np.r_[amount * (1 - fast), amount * fast]
        return self._histogram(name, share, cells, (*shape, 2), np.tile(person, 2), amounts)

    def _mode_among(self, names: list[str]) -> np.ndarray:
        codes, own = self._dataset.ends.table["mode"].factorize()
        labels = [name if name in names else standard_name(name) for name in own]
        return pd.Index(names).get_indexer(pd.Index(labels))[codes]

    def _visits(self, level: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        trips, person, mode = self._sample
        steps = steps_of(self._paths, trips.time, np.arange(len(trips)))
        trip, keys, _, amounts = visits_of(steps, np.array([level]), 0, 1)
        return person[trip], keys | grid.key_of(0, 0, mode[trip] + 1), amounts

    @property
    def _end_codes(self) -> list[np.ndarray]:
        return [grid.codes_at(end) for end in (self._conditions.origin, self._conditions.destination)]

    @property
    def _conditions(self) -> Conditions:
        return Conditions.of(replace(self._dataset.ends, timezone="UTC", hours_by_origin=False), [])

    @property
    def _hour(self) -> np.ndarray:
        return hour_of(self._dataset.ends.local_departure(self._clock))

    @property
    def _mean_speed(self) -> np.ndarray:
        return (self._dataset.length + 1) / self._dataset.ends.duration

    @cached_property
    def _sample(self) -> tuple[Trips, np.ndarray, np.ndarray]:
        """Trips, and their people and modes."""
        chosen = in_sample(self._dataset.ends, self._sampled_fraction)
        some = self._dataset.take(chosen)
        return some.load() if len(some) else some.ends, self._person[chosen], self._mode[chosen]

    @cached_property
    def _paths(self) -> Paths:
        return Paths.of(self._sample[0])


def _position(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Among sorted keys, or -1."""
    codes, distinct = pd.factorize(wanted)
    rows = grid.rows_among(keys, distinct)
    return np.where(rows < len(keys), rows, -1)[codes]
