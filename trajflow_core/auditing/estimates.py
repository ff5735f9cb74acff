"""Figures with bootstrap intervals. One person's trips are correlated, so the bootstrap weighs people."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

RESAMPLES = 300
CONFIDENCE = 0.99


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @staticmethod
    def of(values: np.ndarray, people: int, among: int = 1) -> "Estimate":
        """From a figure under each row of `bootstrap_weights`: Student's interval, by the rows' spread.

        If the highest `among` several is reported, the low end allows for that (Bonferroni).
        """
        tails = (1 - CONFIDENCE) / 2 / np.array([among, 1])
        below, above = -stdtrit(max(people - 1, 1), tails) * np.std(values[1:])
        return Estimate(float(values[0]), float(values[0] - below), float(values[0] + above))

    def as_share(self) -> "Estimate":
        return Estimate(*np.clip(self, 0, 1).round(4).tolist())

    def as_ratio(self) -> "Estimate":
        """From its logarithm."""
        return Estimate(*np.exp(np.clip(self, -10, 10)).round(4).tolist())


def normal_scores(values: np.ndarray) -> np.ndarray:
    """Rank-based inverse normal transform: the same order, distributed as a standard normal."""
    return ndtri(pd.Series(values).rank().to_numpy() / (len(values) + 1))


def bootstrap_weights(person: np.ndarray) -> np.ndarray:
    """(1 + RESAMPLES, items): all ones, then a random weight for each item's person.

    This is the Bayesian bootstrap, in which no resample leaves a small group empty.
    """
    names, whose = np.unique(person, return_inverse=True)
    draws = np.random.default_rng(0).exponential(size=(RESAMPLES, len(names)))
    return np.r_[np.ones((1, len(names))), draws].astype(np.float32)[:, whose]


class ROC:
    """How well scores tell the positives from the rest, under each row of `bootstrap_weights`."""

    def __init__(self, scores: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> None:
        negatives = np.flatnonzero(~positive)[np.argsort(-scores[~positive])]
        shares = np.pad(np.cumsum(weights[:, negatives], axis=1), [(0, 0), (1, 0)])
        shares /= shares[:, -1:]
        ranked, own = -scores[negatives], -scores[positive]
        self._weights = weights[:, positive]
        # For each positive, the shares of the rest that score above it, and no less than it.
        self._above, self._at_least = (
            shares[:, ranked.searchsorted(own, side)] for side in ("left", "right")
        )

    def auc(self) -> np.ndarray:
        return np.average(1 - (self._above + self._at_least) / 2, axis=1, weights=self._weights)

    def tpr_at(self, fpr: float) -> np.ndarray:
        """The true-positive rate at the lowest threshold whose false-positive rate is at most `fpr`."""
        return np.average(self._at_least <= fpr + 1e-6, axis=1, weights=self._weights)
