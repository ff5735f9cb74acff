"""How travellers move along their routes: stops, slow stretches and fast ones.

A trip is cut into beats. The speed of each, relative to the trip's mean, is drawn from a log-linear
model of the clues in `beats`, with a table for each mode.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch.nn.functional import cross_entropy, embedding

from ...errors import TrajFlowError
from ...harmonize import Paths
from ...runtime.compiled import kernel
from ...runtime.parallel import in_slices
from ...runtime.ragged import offsets_of
from ...training.training_set import TrainingSet
from ..atlas.atlas import Atlas
from ..conditions import Conditions
from .time_steps import BEAT, BINS, CLUES, move, observe

QUANTILES = np.linspace(0.03, 0.97, 48)  # of the time between fixes; rarer gaps are lost signal
MAX_FIXES = 100_000_000  # in one batch of trips
TOP_QUANTILE = 0.9999  # of the speeds between fixes
SAMPLED_FIXES = 500_000
FIT_STEPS, FIT_BATCH = 200, 4096


@dataclass(frozen=True, eq=False)
class SpeedModel:
    logits: np.ndarray  # (modes, CLUES, values of the clue, BINS)
    intervals: np.ndarray  # (modes, QUANTILES) seconds between fixes
    top_speed: np.ndarray  # (modes,) m/s

    @staticmethod
    def learn(
        training_set: TrainingSet, weight: np.ndarray, atlas: Atlas, random: np.random.Generator
    ) -> "SpeedModel":
        chosen, modes = _sample(training_set, random), len(training_set.modes)
        sample, journeys, weight = (
            training_set.dataset.take(chosen).load(),
            training_set.journeys.take(chosen),
            weight[chosen],
        )
        paths, time = Paths.of(sample), sample.time
        trips = (paths.points, paths.offsets, journeys.mode, journeys.hour)
        trip, clues, bins = observe(np.arange(len(paths)), trips, time, atlas.speeds)
        rows = (journeys.mode[trip, None] * CLUES + np.arange(CLUES)) * BINS + clues
        # A long trip counts for less than its beats, or a few journeys would set the pace of all.
        odds = weight[trip] / np.sqrt(np.bincount(trip)[trip])
        batches = random.choice(len(trip), (FIT_STEPS, min(FIT_BATCH, len(trip))), p=odds / odds.sum())
        logits = _fit(rows, bins, batches, modes * CLUES * BINS).reshape(modes, CLUES, BINS, BINS)

        gaps = np.delete(np.diff(time), paths.offsets[1:-1] - 1)
        mode = np.repeat(journeys.mode, np.diff(paths.offsets) - 1)
        intervals = np.stack(
            [np.quantile(gaps[mode == m], QUANTILES, method="nearest") for m in range(modes)]
        )
        speeds = np.delete(sample.steps, sample.first) / gaps
        top_speed = np.array([np.quantile(speeds[mode == m], TOP_QUANTILE) for m in range(modes)])
        return SpeedModel(logits.astype(np.float16), intervals.round(3).clip(0.01), top_speed.round(1))

    def clock(
        self, mode: np.ndarray, duration: np.ndarray, interval: float | None, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Seconds from departure of each fix, at the data's rhythm or a given interval, and offsets."""
        intervals = self.intervals if interval is None else np.full_like(self.intervals, interval)
        expected = duration / intervals.mean(axis=1)[mode]
        check_fixes(expected.sum())
        return _tick(intervals, mode, duration, (2 * expected).astype(int) + 16, random)

    def progress(
        self,
        routes: Paths,
        journeys: Conditions,
        seconds: np.ndarray,
        offsets: np.ndarray,
        atlas: Atlas,
        random: np.random.Generator,
    ) -> np.ndarray:
        """The share of its route covered at each fix. `journeys` have their durations."""
        beat = np.maximum(np.median(self.intervals, axis=1), BEAT)[journeys.mode]
        beats = offsets_of(np.round(journeys.duration / beat).astype(int).clip(1))
        trips = (routes.points, routes.offsets, journeys.mode, journeys.hour)
        odds, chances, progress = (
            np.exp(self.logits, dtype=np.float32),
            random.random(beats[-1]),
            np.empty(len(seconds)),
        )
        in_slices(
            move,
            len(routes),
            trips,
            atlas.speeds,
            odds,
            self.top_speed,
            chances,
            beats,
            seconds,
            offsets,
            progress,
        )
        return progress


def check_fixes(fixes: float) -> None:
    if fixes > MAX_FIXES:
        raise TrajFlowError(
            f"One batch of these trips would hold {fixes:,.0f} fixes, past the limit of {MAX_FIXES:,}. "
            "Give a longer --interval, or ask for fewer."
        )


def _sample(training_set: TrainingSet, random: np.random.Generator) -> np.ndarray:
    """Trips in random order, with about SAMPLED_FIXES for each mode: more than its few tables need."""
    order = random.permutation(len(training_set.dataset))
    sizes = pd.Series(training_set.dataset.sizes[order])
    return order[sizes.groupby(training_set.journeys.mode[order]).cumsum() - sizes < SAMPLED_FIXES]


def _fit(rows: np.ndarray, bins: np.ndarray, batches: np.ndarray, size: int) -> np.ndarray:
    table = torch.zeros(size, BINS, requires_grad=True)
    optimizer = torch.optim.Adam([table])
    for step, batch in enumerate(batches):
        optimizer.param_groups[0]["lr"] = 0.15 * (1 - step / len(batches))
        logits = embedding(torch.as_tensor(rows[batch]), table).sum(dim=1)
        loss = cross_entropy(logits, torch.as_tensor(bins[batch])) + 0.1 * table.square().sum() / len(bins)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return table.detach().numpy()


@kernel
def _tick(
    intervals: np.ndarray,
    modes: np.ndarray,
    durations: np.ndarray,
    room: np.ndarray,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    seconds, offsets = np.zeros(room.sum()), np.zeros(len(modes) + 1, np.int64)
    for trip in range(len(modes)):
        choices, fix = intervals[modes[trip]], offsets[trip]
        for _ in range(room[trip] - 1):
            fix += 1
            seconds[fix] = seconds[fix - 1] + choices[int(random.random() * len(choices))]
            if seconds[fix] >= durations[trip] - choices[0] / 2:
                break
        seconds[fix], offsets[trip + 1] = durations[trip], fix + 1
    return seconds[: offsets[-1]], offsets
