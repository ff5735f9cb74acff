"""How far and how fast each mode goes, from the releases and from what is known of its profile."""

from typing import NamedTuple

import numpy as np

from ...model.atlas import Atlas
from ...model.speed import SpeedModel
from ...model.speed.time_steps import BINS, BINS_PER_ROOT, FEATURES, STEP_SECONDS
from ...privacy.accountant import Noisy
from ..speed import QUANTILES
from . import bins
from .estimation import Population, bell, smooth_fit, speed_ratio
from .queries import Queries


class Typical(NamedTuple):
    """What anyone knows of a way of travelling."""

    metres: float  # between a trip's ends
    speed: float  # m/s, at that distance
    gain: float  # speed grows as this power of the distance
    spread: float  # of the logarithm of the speed
    top_speed: float
    standing: float  # share of the time


TYPICAL = {
    "walking": Typical(500, 1.1, 0.05, 0.35, 6, 0.1),
    "cycling": Typical(2000, 3.2, 0.1, 0.35, 14, 0.1),
    "road": Typical(4000, 7, 0.3, 0.4, 45, 0.25),
    "bus": Typical(4000, 4.5, 0.2, 0.4, 33, 0.3),
    "rail": Typical(10_000, 10, 0.25, 0.4, 100, 0.2),
    "none": Typical(100_000, 30, 0.3, 1.0, 300, 0.1),
    "": Typical(2000, 4, 0.3, 1.0, 100, 0.2),  # a mode whose name says nothing
}
# Before any release: the spread of the root of the relative speed, and how long a speed and a stop last.
SPEED_SPREAD, SPEED_SECONDS, STOP_SECONDS = 0.3, 300.0, 100.0
# By the sigmas of its highest bin, how far a histogram may leave its prior. Noise alone reaches four.
SPREADS = (5, 12), (0.4, 1.0)
TRANSITION_WEIGHTS = 1.0, 0.5, 0.5  # of TRANSITION_FEATURES: they overlap, so they count for less than all


class Movement(NamedTuple):
    """Odds by mode."""

    distances: np.ndarray  # (modes, PLANE_DISTANCES)
    detours: np.ndarray  # (modes, DISTANCES, DETOURS)
    speeds: np.ndarray  # (modes, DISTANCES, SPEEDS)
    durations: np.ndarray  # (modes, DURATIONS)
    period_factors: np.ndarray  # (modes, PERIODS), of speed

    @property
    def usual_speeds(self) -> np.ndarray:
        """(modes, DISTANCES) m/s."""
        return np.exp(self.speeds @ np.log(bins.SPEEDS.middles) / self.speeds.sum(axis=2))

    @property
    def mode_speeds(self) -> np.ndarray:
        """Each mode's m/s over most of its way."""
        metres = self.speeds.sum(axis=2) * bins.DISTANCES.middles**0.5
        return np.exp(np.average(np.log(self.usual_speeds), axis=1, weights=metres))

    def mean_length(self, mode_shares: np.ndarray) -> float:
        """In the plane. Very long trips are cut, since noise can suggest a few."""
        middle = np.exp(self.distances @ np.log(bins.PLANE_DISTANCES.middles))
        lengths = np.minimum(bins.PLANE_DISTANCES.middles, 10 * middle[:, None])
        return float(1.25 * mode_shares @ (self.distances * lengths).sum(axis=1))


def learn_movement(
    queries: Queries, shares: dict[str, float], population: Population, typical: list[Typical], scale: float
) -> Movement:
    """`scale` is the metres in a unit of the plane."""
    noisy, metres = queries.distances(shares["distances"]), bins.PLANE_DISTANCES.middles * scale
    priors = [bell(metres, one.metres, 1.1) for one in typical]
    distances = _fitted(noisy, population, priors, (1.5,))
    distances /= distances.sum(axis=1, keepdims=True)
    trips = (
        np.stack([np.bincount(bins.DISTANCES.of(metres), odds, bins.DISTANCES.size) for odds in distances])
        + 1e-5
    )

    # A short trip is likelier to be a loop.
    usual_detour = 0.25 * np.maximum(300 / bins.DISTANCES.middles, 1)[:, None] ** 1.5
    noisy = queries.detours(shares["detours"])
    priors = [
        some[:, None] * bell(bins.DETOURS.middles, usual_detour, 0.8 + _spread(values, noisy.sigma) / 2)
        for some, values in zip(trips, noisy.values, strict=True)
    ]
    detours = _fitted(noisy, population, priors, (2, 2.5))

    priors = [
        some[:, None]
        * bell(
            bins.SPEEDS.middles,
            one.speed * (bins.DISTANCES.middles[:, None] / one.metres) ** one.gain,
            one.spread,
        )
        for some, one in zip(trips, typical, strict=True)
    ]
    movement = Movement(
        distances,
        detours,
        _fitted(queries.speeds(shares["speeds"]), population, priors, (2, 2.5)),
        np.ones(0),
        np.ones(0),
    )
    movement = movement._replace(durations=_durations(queries, shares["durations"], population, movement))
    factors = speed_ratio(queries.period_speeds(shares["period speeds"], movement.usual_speeds), spread=0.1)
    return movement._replace(period_factors=factors)


def learn_speed_model(
    queries: Queries, shares: dict[str, float], population: Population, typical: list[Typical], atlas: Atlas
) -> SpeedModel:
    values, sigma = queries.intervals(shares["intervals"])
    # All modes' intervals together stand in for a mode's own, where noise hides those.
    pooled = np.where(values.sum(axis=0) > 3 * sigma * len(values) ** 0.5, values.sum(axis=0), 0)
    pooled = pooled if pooled.any() else 1.0 * (values.sum(axis=0) == values.sum(axis=0).max())
    odds = np.where(values > 3.5 * sigma, values, 0) + sigma * pooled / pooled.sum()
    intervals = np.stack(
        [np.quantile(bins.INTERVALS, QUANTILES, weights=own, method="inverted_cdf") for own in odds]
    ).astype(float)

    noisy = queries.transitions(shares["speed transitions"], atlas)
    logits = np.zeros((len(typical), FEATURES, BINS, BINS))
    for mode, tables in enumerate(noisy.values):
        step = max(np.median(intervals[mode]), STEP_SECONDS)
        logits[mode] = _logits(tables, noisy.sigma, population, typical[mode].standing, step)
    return SpeedModel(
        logits.astype(np.float16), intervals, np.array([float(one.top_speed) for one in typical])
    )


def _durations(queries: Queries, share: float, population: Population, movement: Movement) -> np.ndarray:
    """Distances and speeds say much of them, but not that the data holds no trip under some minutes."""
    seconds = (1.3 * bins.DISTANCES.middles[:, None] / bins.SPEEDS.middles).ravel()
    nearness = bell(bins.DURATIONS.middles, seconds[:, None], 0.3)
    return _fitted(
        queries.durations(share), population, [odds.ravel() @ nearness for odds in movement.speeds], (1.5,)
    )


def _spread(values: np.ndarray, sigma: float) -> float:
    return float(np.interp(values.max() / sigma, *SPREADS))


def _fitted(
    noisy: Noisy, population: Population, priors: list[np.ndarray], scales: tuple[float, ...]
) -> np.ndarray:
    """Each mode's counts, from a release of their roots."""
    fits = [
        smooth_fit(
            values,
            noisy.sigma,
            population.rooted(population.trips * prior / prior.sum(), 1) + 1e-9,
            scales,
            _spread(values, noisy.sigma),
        )
        for values, prior in zip(noisy.values, priors, strict=True)
    ]
    return population.counts(np.stack(fits), 1)


def _logits(
    tables: np.ndarray, sigma: float, population: Population, standing: float, step: float
) -> np.ndarray:
    """Naive Bayes: the odds of each speed, times what each feature's value changes in them."""
    # The roots of relative speeds, in the middle of the joined bins and values.
    speed = (np.arange(tables.shape[2]) + 0.5) * bins.BINS_JOINED / BINS_PER_ROOT
    value = ((np.arange(tables.shape[1]) + 0.5) * bins.VALUES_JOINED / BINS_PER_ROOT)[:, None]

    def odds(
        root: np.ndarray, middle: np.ndarray | float, spread: float, stops: np.ndarray | float
    ) -> np.ndarray:
        moving = np.exp(-(((root - middle) / spread) ** 2) / 2) + 2e-3
        return (1 - stops) * moving / moving.sum(axis=-1, keepdims=True) + stops * (root == root[0])

    kept, stays = np.exp(-step / SPEED_SECONDS), np.exp(-step / STOP_SECONDS)
    stops = np.where(value == value[0], stays, (1 - stays) * standing / (1 - standing))
    middle = np.where(value == value[0], 0.8, 1 + kept * (value.clip(max=1.8) - 1))
    after = odds(speed, middle, SPEED_SPREAD * np.sqrt(1 - kept**2), stops)
    overall = odds(speed, 1, SPEED_SPREAD, standing)
    priors = [
        np.sqrt(odds(value[:, 0], 1, SPEED_SPREAD, standing)[:, None] * after),
        np.sqrt(odds(value[:, 0], 1, 0.3, 0)[:, None] * overall),
        np.sqrt(odds(value[:, 0], 1.5, 0.6, 0)[:, None] * overall),
    ]
    each_trip = len(priors) * population.fixes_each / 2
    counts = [
        population.counts(smooth_fit(table, sigma, prior, (1.5, 2)), each_trip)
        for table, prior in zip(tables, priors, strict=True)
    ]
    logits, fine = np.zeros((FEATURES, BINS, BINS)), (np.arange(BINS) + 0.5) / BINS_PER_ROOT
    for feature, table, weight in zip(bins.TRANSITION_FEATURES, counts, TRANSITION_WEIGHTS, strict=True):
        overall = np.log(table.sum(axis=0) / table.sum())
        given = np.log(table / table.sum(axis=1, keepdims=True))
        effect = given if feature == 0 else weight * (given - overall)
        by_bin = np.stack([np.interp(fine, speed, row) for row in effect])
        # The last value means that there is none, and is not between any others.
        logits[feature] = np.stack(
            [np.interp(fine, value[:-1, 0], column[:-1]) for column in by_bin.T], axis=1
        )
        logits[feature, -1] = by_bin[-1]
    return logits
