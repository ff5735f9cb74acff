"""Tables of OD pairs, ends and hours."""

from dataclasses import dataclass

import numpy as np

from ...geo import grid
from ...geo.grid import WORLD, key_of
from ...runtime.groups import groups_of
from ..conditions import HOURS, Conditions

PAIR_LEVEL = 2  # of the grid: cells of about 120 m
HOUR_LEVELS = (7, 5)  # 4 km, then 1 km
HOUR_PRIOR = 20.0  # trips' worth of trust in the hours of the larger area
BANDS = 24  # of the distance between a trip's ends in the plane: each spans a doubling
SHORTEST_DISTANCE = 16.0
STRAY_DAY = 0.1  # of its kind's usual trips: a date with fewer, as from a wrong clock, does not count


@dataclass(frozen=True, eq=False)
class Demand:
    # OD pairs: two cells of one level, in the layers of `EndpointDistribution`, and a band of distance.
    origin_keys: np.ndarray
    destination_keys: np.ndarray
    band: np.ndarray
    per_day: np.ndarray  # (pairs, 2) trips on a weekday and on a weekend day
    end_keys: np.ndarray
    end_weights: np.ndarray
    hour_keys: np.ndarray  # sorted, of origin cells by mode
    hours: np.ndarray  # (hour_keys, HOURS) departures

    @staticmethod
    def learn(conditions: Conditions, per_day: np.ndarray, pair_level: int = PAIR_LEVEL) -> "Demand":
        """`per_day` is how often each trip is made on a day of its kind."""
        origin, destination = grid.codes_at(conditions.origin), grid.codes_at(conditions.destination)
        mode, band = conditions.mode, band_of(np.abs(conditions.destination - conditions.origin))
        weekend, hour = (conditions.hour >= 24).astype(int), conditions.hour.astype(int)
        cells = key_of(origin, pair_level, 2 * mode), key_of(destination, pair_level, 2 * mode + 1)
        origins, destinations, bands, trips = _sums([*cells, band], per_day, weekend, 2)

        weight = per_day * np.where(weekend, 2, 5)
        weight = weight / weight.mean()
        ends = np.r_[key_of(origin, 0, 2 * mode), key_of(destination, 0, 2 * mode + 1)]
        end_keys, end_weights = _sums([ends], np.tile(weight, 2), 0 * ends, 1)

        levels = (WORLD, *HOUR_LEVELS)
        areas = np.concatenate([key_of(origin, level, mode) for level in levels])
        hour_keys, hours = _sums([areas], np.tile(weight, len(levels)), np.tile(hour, len(levels)), HOURS)
        # Fewer trips would barely move the prior.
        kept = (hours.sum(axis=1) >= HOUR_PRIOR / 2) | (grid.parts_of(hour_keys)[1] == WORLD)
        return Demand(
            origins,
            destinations,
            bands.astype(np.int8),
            trips,
            end_keys,
            end_weights[:, 0],
            hour_keys[kept],
            hours[kept],
        )

    @property
    def mode(self) -> np.ndarray:
        return grid.parts_of(self.origin_keys)[2] // 2

    def usual_distance(self, modes: int) -> np.ndarray:
        """By mode: the geometric mean of the distance between a trip's ends in the plane, or infinity."""
        trips = self.per_day.sum(axis=1, dtype=float)
        bands, total = (np.bincount(self.mode, trips * each, modes) for each in (self.band + 0.5, 1))
        return SHORTEST_DISTANCE * 2 ** np.divide(bands, total, np.full(modes, np.inf), where=total > 0)

    def mode_odds(self, distance: np.ndarray) -> np.ndarray:
        """(trips, modes) for distances in the plane."""
        trips = np.zeros((BANDS, self.mode.max() + 1))
        np.add.at(trips, (self.band, self.mode), self.per_day @ [5, 2])
        nearness = 0.05 ** np.abs(np.arange(BANDS) - np.arange(BANDS)[:, None])
        return (nearness @ trips)[band_of(distance)]

    def hour_odds(self, origin: np.ndarray, mode: np.ndarray, weekend: np.ndarray) -> np.ndarray:
        """(trips, 24) odds of leaving in each hour."""
        codes, odds = grid.codes_at(origin), np.full((len(origin), 24), 1 / 24)
        table = np.r_[self.hours, np.zeros((1, HOURS), np.float32)].reshape(-1, 2, 24)
        for level in (WORLD, *HOUR_LEVELS):
            counts = table[grid.rows_among(self.hour_keys, key_of(codes, level, mode)), weekend]
            odds = counts + odds * (HOUR_PRIOR if level < WORLD else 0.01)
            odds /= odds.sum(axis=1, keepdims=True)
        return odds


def days_of_each_kind(trips: np.ndarray, is_weekend: np.ndarray) -> np.ndarray:
    """The weekdays and the weekend days that some data covers, from its trips on each date."""
    kind = is_weekend.astype(int)
    usual = np.bincount(kind, trips**2)[kind] / np.bincount(kind, trips)[kind]  # on a random trip's date
    return np.bincount(kind[trips > STRAY_DAY * usual], minlength=2)


def band_of(distance: np.ndarray) -> np.ndarray:
    return np.log2(np.maximum(distance / SHORTEST_DISTANCE, 1)).astype(int).clip(max=BANDS - 1)


def _sums(columns: list[np.ndarray], weight: np.ndarray, slot: np.ndarray, slots: int) -> list[np.ndarray]:
    """The distinct rows of the columns, sorted, and (rows, slots) sums of their weights."""
    group, first = groups_of(*columns)
    sums = np.bincount(group * slots + slot, weight, len(first) * slots).reshape(-1, slots).astype(np.float32)
    order = np.lexsort([column[first] for column in columns[::-1]])
    return [*(column[first[order]] for column in columns), sums[order]]
