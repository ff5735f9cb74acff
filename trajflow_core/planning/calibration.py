"""Reweighting trips to fit observed counts.

    weight = total * softmax(features @ effects)

A trip's features are nested zones of its origin and destination, its length, mode and period of the day,
and the counts that it passes. The effects have Gaussian priors, so that counts also correct the roads that
nobody counted, and trips which no count bears on keep their share. Errors are taken in logs.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import softmax

from ..data.hours import hours_after_midnight
from ..data.trips import Trips
from ..errors import Advice, Option, TrajFlowError
from ..files.demand.counts import Counts
from ..geo import earth

ZONE_SPLITS = 6  # each halves the trips of every zone
PERIOD_HOURS = 3
ZONE_PRIOR, KIND_PRIOR, COUNT_PRIOR = 0.07, 0.3, 0.15  # standard deviations of the effects
COUNT_ERROR = 0.05  # relative, beside that of sampling
FOLDS = 5
ITERATIONS = 150
FEWEST_PASSES = 25  # at a typical count; sampling alone then errs by a fifth
GOOD_GEH = 5  # the customary limit, for hourly flows


class CountFit(NamedTuple):
    """How well volumes agree with the counts.

    The table has each count's `row` in its file, its `link`, its `hours` and what was `observed`, and three
    volumes: `scaled`, with one factor for all trips; `held_out`, from a fit to the counts on other roads;
    and `fitted`, from the fit to all.
    """

    table: pd.DataFrame

    def geh(self, column: str = "held_out") -> pd.Series:
        """Of each count, as an hourly flow."""
        volume, observed = (self.table[name] / self.table["hours"] for name in (column, "observed"))
        return (2 * (volume - observed) ** 2 / (volume + observed + 1e-12)) ** 0.5

    def r2(self, column: str = "held_out") -> float:
        observed = self.table["observed"]
        spread = ((observed - observed.mean()) ** 2).sum()
        return float(1 - ((self.table[column] - observed) ** 2).sum() / spread) if spread else np.nan

    def __str__(self) -> str:
        if self.table["held_out"].hasnans:
            return "Fitted to the counts of one road, so none could be kept out to test the fit."
        held_out, scaled = (
            f"GEH is under {GOOD_GEH} for {(self.geh(name) < GOOD_GEH).mean():.0%} "
            f"(median {self.geh(name).median():.1f}) and R² is {self.r2(name):.2f}"
            for name in ("held_out", "scaled")
        )
        return (
            f"Fitted to {len(self.table):,} counts. On counts kept out of the fit, {held_out}. "
            f"With one factor for all trips, {scaled}."
        )


class Calibration:
    """Gathers what the fit needs of each batch of trips."""

    def __init__(self, counts: Counts, modes: list[str]) -> None:
        self.counts = counts
        links = pd.DataFrame(counts.links).stack().droplevel(1)
        self._counted = pd.DataFrame({"count": links.index, "place": links.to_numpy()})
        self._has_mode = np.array([[mode in own or not own for mode in modes] for own in counts.modes])
        self._start, self._hours = np.array([(hours.start, hours.length) for hours in counts.hours]).T
        self._trips: list[pd.DataFrame] = []
        self._passes: list[sparse.csr_array] = []

    def add(self, trips: Trips, mode: np.ndarray, visits: pd.DataFrame) -> None:
        found = visits[["trip", "place", "hour"]].merge(self._counted)
        trip, count, hour = (found[name].to_numpy() for name in ("trip", "count", "hour"))
        counted = self._has_mode[count, mode[trip]] & ((hour - self._start[count]) % 24 < self._hours[count])
        cells, shape = (trip[counted], count[counted]), (len(trips), len(self._hours))
        self._passes.append(sparse.csr_array((np.ones(counted.sum(), np.float32), cells), shape))
        origin, destination = (
            earth.to_plane(trips.lat[at], trips.lon[at]) for at in (trips.first, trips.last)
        )
        columns = {
            "origin": origin.astype(np.complex64),
            "destination": destination.astype(np.complex64),
            "length": np.log2(trips.length + 1).astype(np.int8),
            "mode": mode,
            "period": (hours_after_midnight(trips.local_departure()) // PERIOD_HOURS).astype(np.int8),
        }
        self._trips.append(pd.DataFrame(columns))

    def advice(self) -> list[Advice]:
        typical = float(np.median(sparse.vstack(self._passes).sum(axis=0)))
        few = f"Only about {typical:.0f} of these trips pass each count, so the fit is largely chance."
        return [*self.counts.advice] + [Advice(few, (Option("n", None, "for more"),))] * (
            typical < FEWEST_PASSES
        )

    def weights(self, total: float | None) -> tuple[np.ndarray, CountFit]:
        """Each trip's. Their sum is fitted too, unless it is given."""
        passes, observed = sparse.vstack(self._passes, "csr"), self.counts.observed
        sampled = passes.sum(axis=0)
        if not (sampled * observed).any():
            raise TrajFlowError("None of these trips passes a count above zero.", Option("counts"))
        features = _features(pd.concat(self._trips, ignore_index=True), passes)
        # The counts of one road, in its two directions and at all hours, are held out together.
        road = np.unique(self.counts.links[:, 0] >> 1, return_inverse=True)[1]
        fold, held_out = np.random.default_rng(0).permutation(road.max() + 1)[road] % FOLDS, np.nan * observed
        for this in np.unique(fold) if road.any() else ():
            weight = _fitted(features, passes[:, fold != this], observed[fold != this], total)
            held_out[fold == this] = weight @ passes[:, fold == this]
        weight = _fitted(features, passes, observed, total)
        table = {
            "row": self.counts.row,
            "link": self.counts.links[:, 0],
            "hours": self._hours,
            "observed": observed,
            "scaled": sampled * (total / len(weight) if total else observed.sum() / sampled.sum()),
            "held_out": held_out,
            "fitted": weight @ passes,
        }
        return weight, CountFit(pd.DataFrame(table))


def _features(trips: pd.DataFrame, passes: sparse.csr_array) -> sparse.csr_array:
    """(trips, features), each scaled by its prior, so that the effects have unit variance."""
    zones = [zone for end in ("origin", "destination") for zone in _nested_zones(trips[end].to_numpy())]
    kinds = [trips[name].to_numpy() for name in ("length", "mode", "period")]
    rows = np.arange(len(trips) + 1, dtype=np.int32)
    one_hot = [
        sparse.csr_array((np.full(len(trips), prior, np.float32), label.astype(np.int32), rows))
        for labels, prior in ((zones, ZONE_PRIOR), (kinds, KIND_PRIOR))
        for label in labels
    ]
    return sparse.hstack([*one_hot, COUNT_PRIOR * passes], "csr")


def _nested_zones(points: np.ndarray) -> list[np.ndarray]:
    """Each point's zone in the levels of a k-d tree, and in those of another that splits the other way."""
    levels = []
    for axes in ((points.real, points.imag), (points.imag, points.real)):
        zone = np.zeros(len(points), np.int8)
        for split in range(ZONE_SPLITS):
            axis = axes[split % 2]
            zone = 2 * zone + (axis > pd.Series(axis).groupby(zone).transform("median").to_numpy())
            levels.append(zone)
    return levels


def _fitted(
    features: sparse.csr_array, passes: sparse.csr_array, observed: np.ndarray, total: float | None
) -> np.ndarray:
    """The weights of greatest posterior. The first parameter scales their sum."""
    sampled = passes.sum(axis=0)
    start = total or features.shape[0] * (observed.sum() + 1) / (sampled.sum() + 1)
    one_trip = start / features.shape[0]  # added to both sides, so that a zero has a log
    error = np.sqrt(COUNT_ERROR**2 + 1 / (sampled + 1) + 1 / (observed + 1))

    def weights(parameters: np.ndarray) -> np.ndarray:
        effects = parameters[1:].astype(np.float32)
        return start * np.exp(parameters[0] * KIND_PRIOR) * softmax((features @ effects).astype(float))

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weight = weights(parameters)
        volume = weight @ passes + one_trip
        miss = np.log(volume / (observed + one_trip)) / error
        huber = np.sqrt(1 + miss**2 / 4)  # linear far out, so that a misplaced count does little harm
        pull = weight * (passes @ (miss / huber / error / volume))
        by_effect = (pull - pull.sum() * weight / weight.sum()).astype(np.float32) @ features + parameters[1:]
        by_scale = 0 if total else KIND_PRIOR * pull.sum()
        return 4 * huber.sum() + (parameters[1:] ** 2).sum() / 2, np.r_[by_scale, by_effect]

    zeros = np.zeros(features.shape[1] + 1)
    return weights(minimize(loss, zeros, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS}).x)
