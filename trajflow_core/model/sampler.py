"""Generating in batches: the caller completes the requests, and any thread or machine draws the trips."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from threadpoolctl import ThreadpoolController

from ..data.requests import Requests
from ..data.trips import Trips
from ..geo import earth
from ..runtime.parallel import on_this_thread
from ..runtime.ragged import row_of
from .demand import Completed, ConditionSampler
from .recipe import Recipe, SamplingOptions
from .storage import Arrays

BATCH = 2048  # trips
BATCH_METRES = 2e8  # between the ends of its trips, in the plane. Routes take about 2 bytes a metre.
DECIMALS = 6  # of a degree: 10 cm


class Batch(NamedTuple):
    labels: pd.DataFrame  # trip_id and mode
    requests: Completed
    random: np.random.Generator  # its own, so that its trips do not depend on where or when it is drawn


def most_fixes(requests: Requests, intervals: pd.Series) -> float:
    """The fixes of the fullest batch, as far as they are known before any duration or mode is drawn."""
    timed = requests.rows["duration"].notna().to_numpy()
    rows, fixes = requests.rows.loc[timed, ["duration", "mode"]], np.zeros(len(timed))
    fixes[timed] = (
        rows["duration"] / intervals.reindex(rows["mode"].str.upper(), fill_value=intervals.max()).array
    )
    before = np.r_[0, np.cumsum(fixes * requests.counts)]
    starts = np.arange(0.0, len(requests) + BATCH, BATCH)
    return np.diff(np.interp(starts, requests.offsets, before)).max()


def completed_batches(
    requests: Requests, conditions: ConditionSampler, modes: list[str], seed: int
) -> Iterator[Batch]:
    """Trips that have no id get the lowest numbers that no other has."""
    given = requests.rows["trip_id"].dropna()
    taken = np.sort(given[given.str.fullmatch("[1-9][0-9]{0,17}")].to_numpy(np.int64))
    free_below, numbered = taken - np.arange(1, len(taken) + 1), 0
    for start in range(0, len(requests), BATCH):
        table, random = requests.take(slice(start, start + BATCH)).rows, np.random.default_rng([seed, start])
        asked, ids = table["mode"].str.upper(), table["trip_id"]
        completed = conditions.sample(table, pd.Index(modes).get_indexer(pd.Index(asked)), random)
        nth = numbered + ids.isna().to_numpy().cumsum()
        numbers, numbered = nth + np.searchsorted(free_below, nth), nth[-1]
        labels = {
            "trip_id": ids.fillna(pd.Series(numbers).astype("str")),
            "mode": asked.fillna(pd.Series(np.array(modes)[completed.conditions.mode])),
        }
        yield from _within_memory(Batch(pd.DataFrame(labels), completed, random))


def _within_memory(batch: Batch) -> Iterator[Batch]:
    """The batch, in several parts if its trips are as long as flights."""
    conditions, depart = batch.requests
    part = np.cumsum(np.abs(conditions.destination - conditions.origin)) // BATCH_METRES
    if part[0] == part[-1]:
        yield batch
        return
    parts = np.split(np.arange(len(part)), np.flatnonzero(np.diff(part)) + 1)
    for rows, random in zip(parts, batch.random.spawn(len(parts)), strict=True):
        labels = batch.labels.take(rows).reset_index(drop=True)
        yield Batch(labels, Completed(conditions.take(rows), depart[rows]), random)


class Sampler(NamedTuple):
    """What every batch of one call shares."""

    recipe: Recipe
    options: SamplingOptions
    timezone: str
    notes: dict[str, str]
    hours_by_origin: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        """The recipe travels as it is stored, so that each machine puts it on its own device."""
        return _restored, (type(self.recipe), self.recipe.settings, self.recipe.arrays(), *self[1:])

    def trips(self, batch: Batch) -> Trips:
        tracks = self.recipe.draw(batch.requests.conditions, self.options, batch.random)
        offsets = tracks.fixes.offsets
        time = batch.requests.depart[row_of(offsets)] + tracks.seconds
        lat, lon = np.round(earth.from_plane(tracks.fixes.points), DECIMALS)
        table = batch.labels.assign(on_atlas=tracks.on_atlas.round(3))
        return Trips(
            table,
            offsets,
            time,
            lat,
            lon,
            self.timezone,
            dict(self.notes),
            tracks.links,
            self.hours_by_origin,
        )

    def trips_on_one_core(self, batch: Batch) -> Trips:
        with one_core():
            return self.trips(batch)


@contextmanager
def one_core() -> Iterator[None]:
    """Cores that each have their own batch never wait for one another."""
    # Torch sets a thread's OpenMP limit at its first use. Its own setter would reach other threads.
    torch.get_num_threads()
    with _openmp().limit(limits=1), on_this_thread():
        yield


def _restored(kind: Any, settings: dict[str, Any], arrays: Arrays, *rest: Any) -> Sampler:
    return Sampler(kind.restore(settings, arrays), *rest)


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
