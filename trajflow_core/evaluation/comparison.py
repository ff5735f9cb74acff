"""A sample of trips beside a real one: the figures that a planner checks, and what chance gives for each."""

from collections.abc import Callable
from statistics import fmean

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.stats import rankdata

from ..data.dataset import TripDataset
from .cell_volumes import volume_error
from .classifier import auc, suspicion
from .copies import copied_share
from .density import centres
from .histograms import ALL_MODES
from .references import sample_rows
from .route_shares import busy_pairs, route_table, share_error
from .samples import Sample, against_training, samples_of
from .statistics import LOG_OFFSETS, log_wasserstein
from .verdicts import OTHER_REAL

FIGURES = [
    "route_shares",
    "volumes",
    "vehicle_km",
    "length",
    "duration",
    "reversals",
    "off_mode",
    "auc",
    "copies",
]
# How these figures of the modes make one. The others are worked out from all trips together.
OVER_MODES: dict[str, Callable[[list[float]], float]] = {
    "length": fmean,
    "duration": fmean,
    "reversals": max,
    "off_mode": max,
}
FEWEST_TRIPS = 10  # of a mode on each side, for it to have figures
SHUFFLES = 20


class Comparison:
    """Both samples are pooled, and each figure is a function of which trips count as generated."""

    def __init__(self, real: Sample, other: Sample) -> None:
        trips = pd.concat([real.trips, other.trips], ignore_index=True)
        self._generated = np.arange(len(trips)) >= len(real.trips)
        self._paired = real.trips["trip_id"].equals(other.trips["trip_id"])
        trip = np.r_[real.visits["trip"], other.visits["trip"] + len(real.trips)]
        cells, cell = np.unique(np.r_[real.visits["cell"], other.visits["cell"]], return_inverse=True)
        visits = csr_array((np.ones(len(trip)), (trip, cell)), shape=(len(trips), len(cells)))
        self._pairs = busy_pairs(trips, self._generated, visits, centres(pd.Index(cells), real.metres))
        chances = suspicion(
            np.r_[real.features, other.features], self._generated, trips["trip_id"].to_numpy()
        )
        modes = {mode: trips["mode"].eq(mode).to_numpy() for mode in sorted(real.trips["mode"].unique())}
        measures = trips.select_dtypes("number").to_records(index=False)  # far quicker to slice than a table
        self._groups = {
            mode: (rows, measures[rows], visits[rows], rankdata(chances[rows]))
            for mode, rows in ({ALL_MODES: np.ones(len(trips), bool)} | modes).items()
        }

    def figures(self) -> pd.DataFrame:
        """FIGURES by mode, after ALL_MODES."""
        return self._figures(self._generated)

    def by_chance(self, paired: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The figures' means and standard deviations when real and generated trips are shuffled together.

        If they are `paired`, each trip is only ever exchanged with its answer.
        """
        random, tables = np.random.default_rng(0), []
        for _ in range(SHUFFLES):
            exchanged = np.tile(random.random(len(self._generated) // 2) < 0.5, 2)
            within_pairs = paired and self._paired
            tables.append(
                self._figures(
                    self._generated ^ exchanged if within_pairs else random.permutation(self._generated)
                )
            )
        shuffled = pd.concat(tables).groupby(level=0, sort=False)
        return shuffled.mean(), shuffled.std()

    def routes(self) -> pd.DataFrame:
        return route_table(self._pairs, self._generated)

    def _figures(self, generated: np.ndarray) -> pd.DataFrame:
        overall, *by_mode = rows = [self._of_mode(mode, generated) for mode in self._groups]
        for figure, combined in OVER_MODES.items():
            known = [row[figure] for row in by_mode if not np.isnan(row[figure])]
            overall[figure] = combined(known) if known else np.nan
        return pd.DataFrame(rows, list(self._groups), FIGURES)

    def _of_mode(self, mode: str, generated: np.ndarray) -> dict[str, float]:
        rows, trips, visits, ranks = self._groups[mode]
        side = generated[rows]
        if min(side.sum(), (~side).sum()) < FEWEST_TRIPS:
            return dict.fromkeys(FIGURES, np.nan)
        real, own = trips[~side], trips[side]
        return {
            "route_shares": share_error(
                [pair for pair in self._pairs if mode in (pair.mode, ALL_MODES)], generated
            ),
            "volumes": volume_error(visits, side),
            "vehicle_km": abs(own["km"].mean() - real["km"].mean()) / (real["km"].mean() + LOG_OFFSETS["km"]),
            "length": log_wasserstein(real["km"], own["km"], LOG_OFFSETS["km"]),
            "duration": log_wasserstein(real["minutes"], own["minutes"], LOG_OFFSETS["minutes"]),
            "reversals": own["reverses"].mean() - real["reverses"].mean(),
            "off_mode": own["off_mode"].mean() - real["off_mode"].mean(),
            "auc": auc(ranks, side),
            "copies": copied_share(real["closeness_ratio"], own["closeness_ratio"]),
        }


def compare(
    real: TripDataset, rows: dict[str, TripDataset], train: TripDataset | None
) -> tuple[dict[str, Comparison], pd.DataFrame]:
    """A sample of each row beside a real one; and by mode and row, the shares reversing and off mode."""
    samples = samples_of({"real": real} | rows)
    beside = {}
    if train is not None:
        # The other real trips are training trips, and must not find themselves among those.
        others = {
            row: samples.pop(row) if row == OTHER_REAL else samples[row] for row in ("real", OTHER_REAL)
        }
        rest = np.ones(len(train), bool)
        rest[sample_rows(train.ends, len(others[OTHER_REAL].trips))] = False
        others = against_training(others, train.take(rest)) if rest.any() else others
        samples, beside = others | against_training(samples, train), {OTHER_REAL: others["real"]}
    trips = pd.concat({row: sample.trips for row, sample in samples.items()}, names=["row", None])
    shares = trips.groupby(["mode", "row"])[["reverses", "off_mode"]].mean()
    return (
        {row: Comparison(beside.get(row, samples["real"]), samples[row]) for row in rows},
        shares.set_axis(["reversal_share", "off_mode_share"], axis="columns"),
    )
