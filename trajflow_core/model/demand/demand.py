"""Tables of OD pairs, ends and hours, each kept only as finely as enough people share it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...geo import grid
from ...geo.grid import WORLD, key_of
from ...privacy.rule import shared
from ...runtime.groups import groups_of
from ..conditions import HOURS, Conditions

PAIR_LEVELS = (2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14)
END_LEVELS = (0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14)
HOUR_LEVELS = (7, 5)  # 4 km, then 1 km
HOUR_PRIOR = 20.0  # trips' worth of trust in the hours of the larger area
BANDS = 24  # of the distance between a trip's ends in the plane: each spans a doubling
SHORTEST_DISTANCE = 16.0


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
    def learn(
        conditions: Conditions, dates: pd.DatetimeIndex, person: np.ndarray, min_people: int
    ) -> "Demand":
        origin, destination = grid.codes_at(conditions.origin), grid.codes_at(conditions.destination)
        mode, band = conditions.mode, band_of(np.abs(conditions.destination - conditions.origin))
        weekend = (conditions.hour >= 24).astype(int)
        days = np.bincount(dates.normalize().unique().day_of_week >= 5, minlength=2).clip(1)

        pairs = []
        for level, weight in _finest_shared(
            (*PAIR_LEVELS, WORLD), [origin, destination], [band], person, min_people
        ):
            keys = key_of(origin, level, 2 * mode), key_of(destination, level, 2 * mode + 1)
            pairs.append(_sums([*keys, band], weight / days[weekend], weekend, 2))

        ends, codes, layer = [], np.r_[origin, destination], np.r_[2 * mode, 2 * mode + 1]
        for level, weight in _finest_shared(END_LEVELS, [codes], [], np.tile(person, 2), min_people):
            ends.append(_sums([key_of(codes, level, layer)], weight, 0 * layer, 1))

        hours = []
        for level in (WORLD, *HOUR_LEVELS):
            cells, weight = key_of(origin, level, mode), np.ones(len(origin))
            if level < WORLD:
                group, _ = groups_of(cells)
                weight = shared(group, person, weight, min_people)
                weight *= (
                    np.bincount(group, weight)[group] >= HOUR_PRIOR / 2
                )  # fewer would barely move the prior
            hours.append(_sums([cells], weight, conditions.hour.astype(int), HOURS))

        # Sorted, since the order of a table would otherwise follow that of the people in the data.
        def joined(tables: list[list[np.ndarray]]) -> list[np.ndarray]:
            columns = [np.concatenate(column) for column in zip(*tables, strict=True)]
            order = np.lexsort(columns[-2::-1])
            return [column[order] for column in columns]

        end_keys, end_weights = joined(ends)
        origin_keys, destination_keys, bands, per_day = joined(pairs)
        return Demand(
            origin_keys,
            destination_keys,
            bands.astype(np.int8),
            per_day,
            end_keys,
            end_weights[:, 0],
            *joined(hours),
        )

    @property
    def mode(self) -> np.ndarray:
        return grid.parts_of(self.origin_keys)[2] // 2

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


def band_of(distance: np.ndarray) -> np.ndarray:
    return np.log2(np.maximum(distance / SHORTEST_DISTANCE, 1)).astype(int).clip(max=BANDS - 1)


def _finest_shared(
    levels: tuple[int, ...],
    codes: list[np.ndarray],
    labels: list[np.ndarray],
    person: np.ndarray,
    min_people: int,
) -> Iterator[tuple[int, np.ndarray]]:
    """Weight released at each level; the remainder rolls up to the next."""
    left = whole = np.ones(len(person))
    for level in levels:
        group, _ = groups_of(*(code >> 2 * level for code in codes), *labels)
        # The whole world is no place, so all that is left is released there.
        released = left if level == WORLD else np.minimum(left, shared(group, person, whole, min_people))
        yield level, released
        left = np.where(left - released > 1e-9, left - released, 0)


def _sums(columns: list[np.ndarray], weight: np.ndarray, slot: np.ndarray, slots: int) -> list[np.ndarray]:
    """The distinct rows of the columns that have any weight, and (rows, slots) sums of it."""
    some = weight > 0
    group, example = groups_of(*(column[some] for column in columns))
    sums = np.bincount(group * slots + slot[some], weight[some], len(example) * slots)
    return [*(column[some][example] for column in columns), sums.reshape(-1, slots).astype(np.float32)]
