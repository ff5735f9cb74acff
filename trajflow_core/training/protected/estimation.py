"""Estimating a histogram from its noisy release. This is post-processing, and costs no privacy."""

from typing import NamedTuple

import numpy as np

from ...privacy.accountant import Noisy
from .bins import COUNTS, SPEED_RANGE

RATIOS = np.append(0, 2.0 ** np.arange(-5, 6.5, 0.5))  # that a cell may have to its prior guess
EM_STEPS, EM_CELLS = 25, 20_000
NEWTON_STEPS = 25


class Population(NamedTuple):
    """As released."""

    people: float
    trips_each: float
    fixes_each: float  # in a trip

    @property
    def trips(self) -> float:
        return self.people * self.trips_each

    def counts(self, rooted: np.ndarray, each_trip: float) -> np.ndarray:
        """A histogram of counts, from the sum of people's bounded roots of them.

        A person's count in a cell is about Poisson, with a mean m. Its root then has a mean r with
        m = r sqrt(1 + r^2), nearly, and the length of the roots is the root of all their counts.
        """
        root = rooted * np.sqrt(self.trips_each * each_trip) / self.people
        return self.people * root * np.sqrt(1 + root**2)

    def floor(self, people: int, each_trip: float) -> float:
        """The sum of bounded roots in a cell that so many people use."""
        counts = -self.people * np.log1p(-min(people / self.people, 0.99))
        return float(self.rooted(np.array(counts), each_trip))

    def rooted(self, counts: np.ndarray, each_trip: float) -> np.ndarray:
        """The inverse of `counts`."""
        root = np.sqrt((np.sqrt(1 + 4 * (counts / self.people) ** 2) - 1) / 2)
        return root * self.people / np.sqrt(self.trips_each * each_trip)


def posterior_mean(noisy: Noisy, guess: np.ndarray) -> np.ndarray:
    """Each cell is its guess times a ratio, and the distribution of the ratios is fitted to the release.

    This is empirical Bayes with Kiefer and Wolfowitz's estimate, so it finds by itself how sparse the cells
    are and how good the guess is.
    """
    values, guess = noisy.values.ravel(), np.maximum(guess.ravel(), 1e-9)
    guess = guess * max(values @ guess, noisy.sigma * np.linalg.norm(guess)) / (guess @ guess)
    candidates = (guess[:, None] * RATIOS).astype(np.float32)
    variance = noisy.sigma**2 + (candidates / 5) ** 2  # the ratios between those listed
    logs = -((values[:, None].astype(np.float32) - candidates) ** 2) / (2 * variance) - np.log(variance) / 2
    likelihood = np.exp(logs - logs.max(axis=1, keepdims=True))
    # Only cells whose guess stands out of the noise say much of the ratios.
    some = likelihood[np.argsort(-guess)[:EM_CELLS]]
    odds = np.exp(-(np.log(RATIOS + 0.1) ** 2) / 4).astype(np.float32)
    for _ in range(EM_STEPS):
        odds = odds * ((1 / (some @ odds)) @ some) + 1e-3 * odds.mean()
        odds /= odds.sum()
    within = candidates + (1 - noisy.sigma**2 / variance) * (values[:, None] - candidates)
    return (np.maximum((likelihood * within) @ odds / (likelihood @ odds), 0)).reshape(noisy.values.shape)


def smooth_fit(
    values: np.ndarray, sigma: float, prior: np.ndarray, scales: tuple[float, ...], spread: float = 1.0
) -> np.ndarray:
    """The likeliest small histogram, if its logarithm is the prior's plus a Gaussian process.

    `scales` are the bins along each axis over which the process varies, and `spread` is by how much.
    """
    shape, values, prior = values.shape, values.ravel(), np.broadcast_to(prior, values.shape).ravel()
    places = np.indices(shape).reshape(len(shape), -1)
    kernels = [
        np.exp(-(((at[:, None] - at) / scale) ** 2) / 2) for at, scale in zip(places, scales, strict=True)
    ]
    covariance = 4 + spread**2 * (
        np.mean(kernels, axis=0) + np.prod(kernels, axis=0) + 0.02 * np.eye(len(values))
    )
    start = prior * max(values @ prior, sigma * np.linalg.norm(prior)) / (prior @ prior)
    shift = np.log(np.where(values > 3.5 * sigma, values, start) / start)
    for _ in range(NEWTON_STEPS):  # Gauss-Newton, damped
        fit = start * np.exp(shift)
        system = fit[:, None] * covariance * fit + sigma**2 * np.eye(len(values))
        shift += 0.7 * (
            covariance @ (fit * np.linalg.solve(system, values - fit + fit * shift)) - shift
        ).clip(-1, 1)
    return (start * np.exp(shift)).reshape(shape)


def mean_counts(noisy: Noisy) -> list[float]:
    """Of each histogram over COUNTS. Only the bins joined to its peak count, or noise would set it."""
    means, prior = [], np.exp(-(((np.arange(COUNTS.size) - 5) / 3.5) ** 2))
    for histogram in noisy.values:
        odds = smooth_fit(histogram, noisy.sigma, prior, (0.8,), 1.5)
        is_clear = odds > min(2 * noisy.sigma, odds.max() / 2)
        run = np.cumsum(~is_clear)
        means.append(float(np.average(COUNTS.middles, weights=odds * is_clear * (run == run[odds.argmax()]))))
    return means


def speed_ratio(noisy: Noisy, prior: np.ndarray | float = 1.0, spread: float = 0.3) -> np.ndarray:
    """From (..., 2) slow and fast amounts, a speed over the usual. `spread` is of the prior's logarithm."""
    slow, fast = np.moveaxis(noisy.values, -1, 0)
    total = np.maximum(slow + fast - 2 * noisy.sigma, 0) / SPEED_RANGE  # less what noise alone may give
    # fast - slow = (slow + fast) * log(ratio) / SPEED_RANGE, with noise of variance 2 sigma^2.
    surprise = fast - slow - (slow + fast) * np.log(prior) / SPEED_RANGE
    shift = (
        spread**2 * total * surprise / (2 * noisy.sigma**2 + spread**2 * total * (slow + fast) / SPEED_RANGE)
    )
    return prior * np.exp(shift.clip(-SPEED_RANGE, SPEED_RANGE))


def draw_bins(odds: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A fractional position in each row of some odds, as LogBins.at takes it."""
    cumulative = np.cumsum(odds, axis=1)
    return (cumulative[:, :-1] <= random.random((len(odds), 1)) * cumulative[:, -1:]).sum(
        axis=1
    ) + random.random(len(odds))


def bell(values: np.ndarray, middle: np.ndarray | float, spread: float) -> np.ndarray:
    """A prior for log bins: normal in the logarithm, with heavy tails."""
    return (1 + (np.log(values / middle) / spread) ** 2 / 6) ** -3.5
