"""Learning the speed model from a sample of the trips."""

import numpy as np
import pandas as pd
import torch
from torch.nn.functional import cross_entropy, embedding

from ..geo.paths import Paths
from ..model.atlas import Atlas
from ..model.speed import SpeedModel
from ..model.speed.time_steps import BINS, FEATURES, observe
from .training_set import TrainingSet

QUANTILES = np.linspace(0.03, 0.97, 48)  # of the time between fixes; longer silences are lost signal
TOP_QUANTILE = 0.995  # of the speeds between fixes; GPS faults lie beyond
SAMPLED_FIXES = 500_000  # for each mode: more than its few tables need
MOST_TIME_STEPS = 400_000
FIT_STEPS, FIT_BATCH = 200, 4096


def learn_speed(data: TrainingSet, atlas: Atlas, random: np.random.Generator) -> SpeedModel:
    chosen, modes = _sample(data, random), len(data.modes)
    sample, conditions = data.trips.take(chosen).load(), data.conditions.take(chosen)
    paths = Paths.of(sample)
    trip, features, bins = observe(
        paths, conditions.mode, conditions.hour, sample.time, atlas.speeds, MOST_TIME_STEPS
    )
    rows = (conditions.mode[trip, None] * FEATURES + np.arange(FEATURES)) * BINS + features
    # A trip counts as the root of its time steps, or a few long ones would set the speeds of all.
    odds = 1 / np.sqrt(np.bincount(trip)[trip])
    batches = random.choice(len(trip), (FIT_STEPS, min(FIT_BATCH, len(trip))), p=odds / odds.sum())
    logits = _fit(rows, bins, batches, modes * FEATURES * BINS).reshape(modes, FEATURES, BINS, BINS)

    seconds = np.delete(np.diff(sample.time), sample.last[:-1])
    speeds = np.delete(sample.steps, sample.first) / seconds
    mode = np.repeat(conditions.mode, np.diff(paths.offsets) - 1)
    intervals = np.stack([np.quantile(seconds[mode == m], QUANTILES, method="nearest") for m in range(modes)])
    top_speed = np.array([np.quantile(speeds[mode == m], TOP_QUANTILE) for m in range(modes)])
    return SpeedModel(logits.astype(np.float16), intervals.round(3).clip(0.01), top_speed.round(1))


def _sample(data: TrainingSet, random: np.random.Generator) -> np.ndarray:
    """Trips in random order, with about SAMPLED_FIXES for each mode."""
    order = random.permutation(len(data.trips))
    sizes = pd.Series(data.trips.sizes[order])
    return order[sizes.groupby(data.conditions.mode[order]).cumsum() - sizes < SAMPLED_FIXES]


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
