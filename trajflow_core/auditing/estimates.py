"""Figures with bootstrap intervals. One person's trips are correlated, so the bootstrap draws people."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

RESAMPLES = 600
CONFIDENCE = 0.99  # high, because the worst of several attacks is reported


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @staticmethod
    def of(values: np.ndarray) -> "Estimate":
        """From a figure under each row of `bootstrap_weights`."""
        tail = (1 - CONFIDENCE) / 2
        return Estimate(*np.round([values[0], *np.quantile(values, [tail, 1 - tail])], 4).tolist())


def normal_scores(values: np.ndarray) -> np.ndarray:
    """Rank-based inverse normal transform: the same order, distributed as a standard normal."""
    return ndtri(pd.Series(values).rank().to_numpy() / (len(values) + 1))


def bootstrap_weights(person: np.ndarray, seed: int = 0) -> np.ndarray:
    """(1 + RESAMPLES, items) weights: all ones, then how often each item's person was drawn."""
    names, whose = np.unique(person, return_inverse=True)
    draws = np.random.default_rng(seed).multinomial(len(names), [1 / len(names)] * len(names), RESAMPLES)
    return np.r_[np.ones((1, len(names))), draws].astype(np.float32)[:, whose]


def bootstrap_mean(values: np.ndarray, person: np.ndarray) -> Estimate:
    weights = bootstrap_weights(person)
    return Estimate.of(weights @ values.astype(float) / weights.sum(axis=1))


class BootstrapROC:
    """Figures of the ROC curve, with intervals from a bootstrap over people."""

    def __init__(self, positive: np.ndarray, person: np.ndarray) -> None:
        self.classes = [
            (side, bootstrap_weights(person[side], seed)) for seed, side in enumerate((positive, ~positive))
        ]

    def auc(self, scores: np.ndarray) -> Estimate:
        weights, above, at_least = self._false_positives(scores)
        return Estimate.of(np.average(1 - (above + at_least) / 2, axis=1, weights=weights))

    def tpr_at(self, scores: np.ndarray, fpr: float) -> Estimate:
        """The true-positive rate at the lowest threshold whose false-positive rate is at most `fpr`."""
        weights, _, at_least = self._false_positives(scores)
        return Estimate.of(np.average(at_least <= fpr + 1e-6, axis=1, weights=weights))

    def _false_positives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each positive: its weights, and the shares of the rest that score above it, and no less."""
        (positive, weights), (negative, others) = self.classes
        order = np.argsort(-scores[negative])
        shares = np.pad(np.cumsum(others[:, order], axis=1), [(0, 0), (1, 0)]) / others.sum(1, keepdims=True)
        ranked, own = -scores[negative][order], -scores[positive]
        return (
            weights,
            shares[:, ranked.searchsorted(own, "left")],
            shares[:, ranked.searchsorted(own, "right")],
        )
