"""One partition of whole sequences as trips. This is the work that threads or a cluster share out."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from ..data.clock import Clock
from ..data.trips import UNKNOWN_MODE
from ..preprocess.cutting import CuttingOptions, Segments, cut
from ..preprocess.modes import Classifier, RailDistance, infer_modes
from ..runtime.ragged import offsets_of
from . import timezones

FROM_FIRST_FIX = ["sequence", "zoneless", "assumed_utc", "assumed_local", "on_atlas"]


@dataclass(frozen=True)
class CleaningPlan:
    """What is settled for the whole input before any partition is cleaned."""

    cutting: CuttingOptions
    clock: Clock
    source_clock: Clock  # of times that state none
    newest_first: bool
    date_ranges: list[tuple[np.datetime64, np.datetime64]]  # local days of departure to keep; none for all
    modes: str | Classifier | None  # for trips that have none: one mode for all, or what infers theirs
    rail_distance: RailDistance | None


@dataclass(frozen=True)
class CleanedPartition:
    trips: pd.DataFrame  # `size`, `mode`, `inferred`, `departure`, `local`, and FROM_FIRST_FIX
    fixes: pa.Table
    dropped: Counter[str]
    mixed: list[int]  # the sequences that were dropped because several travellers made them


def clean(plan: CleaningPlan, partition: pa.Table) -> CleanedPartition:
    fixes = partition.to_pandas(split_blocks=True, use_threads=False)
    if fixes["zoneless"].any():
        fixes = _in_utc(fixes, plan)
    segments = cut(fixes, plan.cutting)
    segments.dropped["time skipped by daylight saving"] += len(partition) - len(fixes)
    if plan.date_ranges:
        _keep_dates(segments, plan)
    offsets, modes = offsets_of(segments.sizes), _modes_of(segments, fixes)
    inferred = (modes == UNKNOWN_MODE).to_numpy() & callable(plan.modes)
    if isinstance(plan.modes, str):
        modes = modes.replace(UNKNOWN_MODE, plan.modes)
    elif plan.modes and inferred.any():
        legs = infer_modes(
            segments.time,
            segments.lat,
            segments.lon,
            offsets,
            modes.to_numpy(),
            plan.modes,
            plan.rail_distance,
        )
        offsets, modes, inferred = legs.offsets, pd.Series(legs.mode, dtype="str"), inferred[legs.trip]
    first = offsets[:-1]
    trips = fixes.iloc[segments.row[first]].filter(FROM_FIRST_FIX).reset_index(drop=True)
    trips = trips.assign(size=np.diff(offsets), departure=segments.time[first], mode=modes, inferred=inferred)
    trips["local"] = _local(segments, first, plan.clock).to_numpy().astype(np.int64) / 1e6
    kept = pa.table({"time": segments.time, "lat": segments.lat, "lon": segments.lon})
    return CleanedPartition(trips, kept, segments.dropped, segments.mixed)


def _in_utc(fixes: pd.DataFrame, plan: CleaningPlan) -> pd.DataFrame:
    """The fixes without those at a time that the clocks skipped."""
    time, zoneless = fixes["time"].to_numpy(copy=True), fixes["zoneless"].to_numpy()
    wall, sequence = time[zoneless], fixes["sequence"].to_numpy()[zoneless]
    # A sequence keeps one zone, that of its middle, or its times would jump where it crosses a border.
    groups = fixes.loc[zoneless, ["lat", "lon"]].groupby(sequence)
    group = groups.ngroup().to_numpy()
    for zone, in_zone in plan.source_clock.zones(*groups.median().to_numpy().T):
        rows = in_zone[group]
        wall[rows] = timezones.to_utc(wall[rows], zone, sequence[rows], plan.newest_first)
    time[zoneless] = wall
    skipped, fixes = np.isnan(time), fixes.assign(time=time)
    return fixes[~skipped] if skipped.any() else fixes


def _local(segments: Segments, fixes: np.ndarray, clock: Clock) -> pd.DatetimeIndex:
    return clock.local(segments.time[fixes], segments.lat[fixes], segments.lon[fixes])


def _keep_dates(segments: Segments, plan: CleaningPlan) -> None:
    days = _local(segments, segments.first, plan.clock).to_numpy().astype("datetime64[D]")
    wanted = np.any([(first <= days) & (days <= last) for first, last in plan.date_ranges], axis=0)
    segments.drop({"outside the dates": np.repeat(~wanted, segments.sizes)})


def _modes_of(segments: Segments, fixes: pd.DataFrame) -> pd.Series:
    if "mode" not in fixes:
        return pd.Series(UNKNOWN_MODE, range(len(segments.first)), "str")
    codes = np.maximum.reduceat(fixes["mode"].cat.codes.to_numpy()[segments.row], segments.first)
    modes = pd.Categorical.from_codes(codes, fixes["mode"].cat.categories)
    return pd.Series(modes).astype("str").fillna(UNKNOWN_MODE)
