"""The mechanism, against calculations that owe nothing to OpenDP."""

import numpy as np
import pytest
import torch
from scipy import optimize, stats

from trajflow_core import TrajFlowError
from trajflow_core.privacy.accountant import (
    MAX_DELTA,
    MAX_EPSILON,
    MIN_DELTA,
    MIN_EPSILON,
    MOST_KEYS,
    MOST_THRESHOLDED,
    UNIT,
    Accountant,
    Guarantee,
    Records,
    bounded_keys,
    bounded_sums,
)
from trajflow_core.training.protected import budget

CELLS = 300
KEYS = sorted(["", " ", "CAR", "car", "=1+1", "徒歩", "x" * 5000, *map(str, range(CELLS - 7))])
NOBODY = Records(np.zeros(0, int), np.zeros(0, int))
LIMITS = [(epsilon, delta) for epsilon in (MIN_EPSILON, MAX_EPSILON) for delta in (MIN_DELTA, MAX_DELTA)]

# One person's cells and amounts.
EXTREMES = {
    "one record": lambda random: ([7], [1.0]),
    "millions of repeats": lambda random: (random.integers(3, size=2_000_000), np.ones(2_000_000)),
    "everywhere equally": lambda random: (np.arange(CELLS), np.ones(CELLS)),
    "huge": lambda random: (random.integers(9, size=999), np.full(999, np.finfo(float).max)),
    "tiny": lambda random: (random.integers(9, size=999), np.full(999, 5e-324)),
    "of every size": lambda random: (random.integers(CELLS, size=999), 10 ** random.uniform(-320, 308, 999)),
    "not finite": lambda random: (np.arange(6), [np.nan, np.inf, -np.inf, -1, 0, 2]),
    "cancelling": lambda random: ([1, 1, 2, 2], [1e300, -1e300, 1e-300, -1]),
    "left out": lambda random: ([-1, -2, 5], [1e9, 1e9, 1e-9]),
}


@pytest.mark.parametrize("extreme", EXTREMES)
def test_one_person_moves_a_sum_by_at_most_one_whatever_they_do(extreme):
    random = np.random.default_rng(list(EXTREMES).index(extreme))
    # Whole amounts, so that many people's largest cells tie.
    others = Records(
        random.integers(1, 80, 3000), random.integers(-1, CELLS, 3000), random.integers(1, 3, 3000)
    )
    cell, amount = map(np.array, EXTREMES[extreme](random))
    at = np.sort(random.integers(3001, size=len(cell)))
    both = Records(*(np.insert(1 * a, at, b) for a, b in zip(others[:2], (0, cell), strict=True)))
    both = both._replace(amount=np.insert(others.amount.astype(float), at, amount))

    for power in (0.5, 1):
        moved = bounded_sums(both, CELLS, power) - bounded_sums(others, CELLS, power)
        assert 0.999 * UNIT**2 < moved @ moved <= UNIT**2
    with_them, without = bounded_keys(both, KEYS), bounded_keys(others, KEYS)
    moved = np.array([with_them.get(key, 0) - without.get(key, 0) for key in KEYS])
    assert 0.999 * UNIT**2 < moved @ moved <= UNIT**2 and np.count_nonzero(moved) <= MOST_KEYS


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_rounding_never_takes_a_person_past_the_bound(kind):
    random = np.random.default_rng(0)
    for _ in range(300):
        size = int(10 ** random.uniform(0, 2.5))
        amount = np.exp(random.normal(0, random.choice([0, 1e-9, 1, 15]), size)).astype(kind)
        sums = bounded_sums(Records(np.zeros(size, int), np.arange(size), amount), size, random.random())
        assert sums @ sums <= UNIT**2


def test_a_persons_totals_are_raised_to_the_power_and_then_scaled():
    records = Records(np.array([0, 0, 0, 1]), np.array([0, 1, 1, 0]), np.array([9.0, 6, 10, 0.1]))
    assert bounded_sums(records, 3, 0.5) / UNIT == pytest.approx([0.6 + 1, 0.8, 0], abs=1e-5)


def test_a_person_counts_under_their_largest_keys_only():
    records = Records(np.zeros(6, int), np.arange(6), np.array([1.0, 5, 5, 2, 5, 5]))
    assert bounded_keys(records, list("abcdef")) == pytest.approx(dict.fromkeys("bcef", UNIT / 2), abs=1)


def test_noise_is_gaussian_of_the_stated_scale():
    """Fails by chance 1 time in a million."""
    accountant, people = Accountant(Guarantee()), np.arange(20_000)
    values, sigma = accountant.histogram("test", 0.25, Records(people, people // 2), 20_000)
    assert sigma == 2 * accountant.sigma(1)
    noise = values - 2 * (people < 10_000)
    assert stats.kstest(noise / sigma, "norm").pvalue > 1e-6
    assert noise.std() == pytest.approx(sigma, rel=0.03)  # six standard errors


def test_no_seed_decides_the_noise():
    def drawn():
        np.random.seed(0)  # noqa: NPY002
        torch.manual_seed(0)
        return Accountant(Guarantee()).histogram("test", 1, NOBODY, 100).values

    assert (drawn() != drawn()).mean() > 0.9


@pytest.mark.parametrize(("epsilon", "delta"), [(4, 1e-6), (1, 1e-6), (8, 1e-9), *LIMITS])
def test_the_budget_is_that_of_the_gaussian_mechanism(epsilon, delta):
    sigma = Accountant(Guarantee(epsilon, delta)).sigma(1)
    rho, left = 1 / (2 * sigma**2), delta / 2  # the thresholds have the other half

    # The exact delta at this epsilon (Balle and Wang, 2018).
    near, far = stats.norm.logcdf(np.array([1, -1]) / (2 * sigma) - epsilon * sigma)
    assert np.exp(near) - np.exp(epsilon + far) <= left

    # The least epsilon that rho alone gives (Canonne, Kamath and Steinke, 2020), so that none is wasted.
    def converted(log_excess):
        order = 1 + np.exp(log_excess)
        return order * rho + np.log1p(-1 / order) - np.log(order * left) / (order - 1)

    least = optimize.minimize_scalar(converted, bounds=(-6, 12), method="bounded").fun
    assert 0.999 * epsilon < least <= epsilon


def test_a_key_is_released_only_past_what_one_person_could_reach():
    """Fails by chance under 1 time in 100,000."""
    accountant, people = Accountant(Guarantee()), np.arange(32_000)
    keys = [f"{number:04}" for number in range(4000)]
    found = accountant.frequent("test", 1, Records(people, people // 8), keys)
    sigma, chance = accountant.sigma(1), 1e-6 / 2 / MOST_THRESHOLDED / MOST_KEYS
    threshold = 1 + sigma * stats.norm.isf(chance)
    assert threshold - 1e-4 < found.min() < threshold + 0.05
    assert stats.kstest(found, stats.truncnorm((threshold - 8) / sigma, np.inf, 8, sigma).cdf).pvalue > 1e-6
    assert found.index.is_monotonic_increasing  # not in the data's order


@pytest.mark.parametrize(("epsilon", "delta"), LIMITS)
@pytest.mark.parametrize("share", [0.001, 1])
def test_every_guarantee_that_is_accepted_has_a_threshold(epsilon, delta, share):
    assert Accountant(Guarantee(epsilon, delta).checked()).frequent("test", share, NOBODY, []).empty


@pytest.mark.parametrize(
    "asked",
    [{"epsilon": value} for value in (0, -1, np.nan, np.inf)]
    + [{"delta": value} for value in (0, 1, np.nan)],
)
def test_a_guarantee_that_means_nothing_is_refused(asked):
    with pytest.raises(TrajFlowError, match="must be from") as refusal:
        Guarantee(**asked).checked()
    assert [option.name for option in refusal.value.options] == list(asked)


@pytest.mark.parametrize(("name", "share"), [("first", 0.1), ("more", 0.41), ("more", -1), ("more", np.nan)])
def test_nothing_is_released_twice_or_past_the_budget(name, share):
    accountant = Accountant(Guarantee())
    accountant.histogram("first", 0.6, NOBODY, 1)
    with pytest.raises(AssertionError, match="repeated, or past the budget"):
        accountant.histogram(name, share, NOBODY, 1)
    assert accountant.shares == {"first": 0.6}


def test_delta_runs_out_too():
    accountant = Accountant(Guarantee())
    for number in range(MOST_THRESHOLDED):
        accountant.frequent(str(number), 0.01, NOBODY, [])
    with pytest.raises(AssertionError, match="Delta is spent"):
        accountant.frequent("more", 0.01, NOBODY, [])


@pytest.mark.parametrize(("share", "size"), [(0.1, 5), (0.5, 6)])
def test_a_saved_release_is_not_taken_for_one_of_another_share_or_size(share, size):
    saved = {}

    def released(share, size):
        accountant = Accountant(Guarantee(), lambda name, draw: saved.setdefault(name, draw()))
        return accountant.histogram("test", share, NOBODY, size).values

    assert np.array_equal(released(0.5, 5), released(0.5, 5))
    with pytest.raises(TrajFlowError, match="does not fit this run"):
        released(share, size)


@pytest.mark.parametrize("on_network", [False, True])
def test_the_shares_fit_the_budget_for_any_number_of_people(on_network):
    for people in np.geomspace(1e-4, 1e12, 2000):
        shares = budget.shares_for(people, on_network).values()
        assert min(shares) > 0 and budget.PEOPLE_SHARE + sum(shares) <= 1 + 1e-12
