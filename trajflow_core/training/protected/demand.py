"""The demand, from a sample of trips' ends and hours that is fitted to their releases."""

import numpy as np

from ...geo import earth, grid
from ...model.conditions import HOURS, Conditions
from ...model.demand import Demand
from ...model.demand.demand import days_of_each_kind
from ...model.demand.endpoints import EndpointDistribution
from ...model.links.groups import PERIOD_HOURS
from ...privacy.accountant import Noisy
from . import bins
from .estimation import Population, draw_bins, posterior_mean, smooth_fit
from .queries import Queries
from .zones import Zones

SAMPLED_TRIPS, PAIR_LEVEL = 150_000, 4
RAKING_ROUNDS, MOST_WEIGHT = 8, 30
PEOPLE_PER_ZONE, FEWEST_ZONES, MOST_ZONES = 16, 3, 120
USUAL_HOURS = np.array([2, 1, 1, 1, 1, 2, 4, 8, 10, 7, 6, 6, 7, 7, 7, 8, 9, 10, 10, 8, 6, 5, 4, 3])
CLEAR_DAY = 4.0  # sigmas
SEEN_PEOPLE = 0.8  # the least share of them that the clear days must account for
DAYS_A_WEEK = np.array([5, 2])


def learn_demand(
    queries: Queries,
    shares: dict[str, float],
    endpoints: EndpointDistribution,
    mode_shares: np.ndarray,
    distances: np.ndarray,
    population: Population,
    effective_people: float,
    days: np.ndarray | None,
    random: np.random.Generator,
) -> Demand:
    """A gravity model proposes trips, and raking moves their weights to the released pairs of zones.

    `days` are the weekdays and the weekend days of the data. If they are not known, it is taken for a week.
    """
    mode = random.choice(len(mode_shares), SAMPLED_TRIPS, p=mode_shares)
    apart = bins.PLANE_DISTANCES.at(draw_bins(distances[mode], random))
    starts, ends = [grid.key_of(0 * mode, grid.WORLD, 2 * mode + side) for side in (0, 1)]
    origin, destination = endpoints.pairs(starts, ends, apart / np.sqrt(2), random).T
    destination = origin + earth.wrapped(destination - origin)
    codes = grid.codes_at(origin), grid.codes_at(destination)
    zones = Zones.around(
        np.concatenate(codes), int(np.clip(effective_people / PEOPLE_PER_ZONE, FEWEST_ZONES, MOST_ZONES))
    )

    free_ends = endpoints.anywhere(2 * mode + 1, random)
    cell = np.unique(np.r_[codes[1], free_ends] >> 2 * 5, return_inverse=True)[1].reshape(2, -1)
    margins = [
        (
            mode * distances.shape[1] + bins.PLANE_DISTANCES.of(np.abs(destination - origin)),
            (mode_shares[:, None] * distances).ravel(),
        ),
        _unchanged(codes[0] >> 2 * 5),
        (cell[0], np.bincount(cell[1], minlength=cell.max() + 1) / len(mode)),
    ]
    weight = _raked(np.ones(len(mode)), margins)
    pair = zones.of(codes[0]) * len(zones) + zones.of(codes[1])
    gravity = population.rooted(
        population.trips * np.bincount(pair, weight, len(zones) ** 2) / weight.sum(), 1
    )
    pairs = population.counts(posterior_mean(queries.pairs(shares["zone pairs"], zones), gravity), 1).ravel()
    weight = _raked(weight, [margins[0], (pair, pairs / max(pairs.sum(), 1e-9))])

    days = DAYS_A_WEEK if days is None else days
    odds = _hour_odds(queries, shares, zones, zones.of(codes[0]), mode, weight, population)
    hour = draw_bins(odds * (days > 0).repeat(24), random)
    per_day = weight / weight.sum() * population.trips / days[(hour >= 24).astype(int)]
    return Demand.learn(
        Conditions(origin, destination, mode, hour, np.full(len(mode), np.nan)), per_day, PAIR_LEVEL
    )


def days_covered(noisy: Noisy, people: float) -> np.ndarray | None:
    """How many weekdays and weekend days hold the trips, or None if noise may hide many of them."""
    values, sigma = noisy
    is_clear = values > CLEAR_DAY * sigma
    if not is_clear.any() or is_clear[[0, -1]].any():  # those two take in all days beyond
        return None
    hidden = values[~is_clear].sum() - 3 * sigma * len(values) ** 0.5
    # Each person adds at least 1 to the sum of all days.
    if hidden > 0 or values[is_clear].sum() < SEEN_PEOPLE * people:
        return None
    if np.median(values[is_clear]) < (CLEAR_DAY + 1.5) * sigma:
        return None
    clear = bins.DAYS[is_clear]
    counted = days_of_each_kind(values[is_clear], clear % 7 >= 5)
    # Quiet weekends between busy weeks are covered too, though noise hides them.
    return np.where(counted, counted, np.bincount(np.arange(clear[0], clear[-1]) % 7 >= 5, minlength=2))


def _unchanged(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    _, group, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return group, sizes / len(labels)


def _raked(weight: np.ndarray, margins: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Iterative proportional fitting to each margin: the records' groups, and the groups' shares."""
    for _ in range(RAKING_ROUNDS):
        for group, wanted in margins:
            found = np.bincount(group, weight, len(wanted))
            # One more record on both sides steadies the groups that hold few.
            weight = (weight * ((wanted * weight.sum() + 1) / (found + 1))[group]).clip(1e-3, MOST_WEIGHT)
            weight /= weight.mean()
    return weight


def _hour_odds(
    queries: Queries,
    shares: dict[str, float],
    zones: Zones,
    zone: np.ndarray,
    mode: np.ndarray,
    weight: np.ndarray,
    population: Population,
) -> np.ndarray:
    values, sigma = queries.hours(shares["hours"])
    prior = np.outer(DAYS_A_WEEK, USUAL_HOURS)
    pooled = smooth_fit(values.sum(axis=0).reshape(2, 24), sigma * len(values) ** 0.5, prior, (1, 1.5))
    odds = np.stack([smooth_fit(own.reshape(2, 24), sigma, pooled, (1, 1.5), 0.7).ravel() for own in values])
    odds = (odds / odds.sum(axis=1, keepdims=True))[mode]

    period, periods = np.arange(HOURS) % 24 // PERIOD_HOURS, 24 // PERIOD_HOURS
    expected = np.zeros((len(zones), periods))
    np.add.at(expected, zone, (odds * weight[:, None]) @ np.eye(periods)[period])
    expected = expected * population.trips / weight.sum() + 1e-9
    found = population.counts(
        posterior_mean(queries.zone_hours(shares["zone hours"], zones), population.rooted(expected, 1)), 1
    )
    return odds * (found / expected + 1e-3)[zone][:, period]
