import numpy as np
import pytest

from trajflow_core.model.demand.demand import days_of_each_kind
from trajflow_core.privacy.accountant import Noisy
from trajflow_core.training.protected.bins import COUNTS, DAYS
from trajflow_core.training.protected.demand import days_covered
from trajflow_core.training.protected.estimation import mean_counts


def test_noise_in_far_bins_does_not_move_a_mean_count():
    random = np.random.default_rng(0)
    trips = random.lognormal(5.8, 0.4, 500)
    noisy = np.bincount(COUNTS.of(trips), minlength=COUNTS.size) / 2**0.5 + random.normal(
        0, 15, (100, COUNTS.size)
    )
    assert mean_counts(Noisy(noisy, 15)) == pytest.approx([trips.mean()] * 100, rel=0.3)


@pytest.mark.parametrize(
    ("first", "last", "people", "expected"),
    [
        (-7, 14, 600, [15, 6]),
        (0, 3, 300, [3, 0]),
        (-7, 14, 300, None),
        (-300, 300, 600, None),
        (369, 371, 600, None),
    ],
)
def test_days_are_counted_only_if_noise_can_hide_none(first, last, people, expected):
    sums = ((first <= DAYS) & (last > DAYS)) * people / (last - first) ** 0.5
    days = days_covered(Noisy(sums + np.random.default_rng(0).normal(0, 18, len(DAYS)), 18), people)
    assert (days if days is None else days.tolist()) == expected


def test_one_busy_day_does_not_stand_for_many_hidden_ones():
    sums = np.where(DAYS == 0, 150, (np.abs(DAYS) < 25) * 17)  # a thousand people, each on one day
    assert days_covered(Noisy(sums + np.random.default_rng(0).normal(0, 18, len(DAYS)), 18), 1000) is None


def test_a_few_trips_with_wrong_dates_add_no_days():
    trips, is_weekend = np.array([1, 900, 1000, 300, 2, 1]), np.array([0, 0, 0, 1, 1, 0], bool)
    assert days_of_each_kind(trips, is_weekend).tolist() == [2, 1]


def test_quiet_weekends_count_as_days():
    is_weekend = DAYS % 7 >= 5
    sums = ((DAYS >= 0) & (DAYS < 28)) * np.where(is_weekend, 10, 200)
    assert days_of_each_kind(sums[sums > 0], is_weekend[sums > 0]).tolist() == [20, 8]
    assert days_covered(Noisy(sums.astype(float), 18), 900).tolist() == [20, 6]
