"""One partition of whole sequences as trips. This is the work that threads or a cluster share out."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from ..data.trips import UNKNOWN_MODE, local_times
from ..preprocess.cutting import CuttingOptions, Segments, cut
from ..preprocess.modes import Classifier, RailDistance, infer_modes
from ..runtime.ragged import offsets_of
from . import timezones

FROM_FIRST_FIX = ["sequence", "zoneless", "assumed_utc", "assumed_local", "on_atlas"]


@dataclass(frozen=True)
class CleaningPlan:
    """What is settled for the whole input before any partition is cleaned."""

    cutting: CuttingOptions
    local_zone: str
    source_zone: str  # of times that state none
    newest_first: bool
    date_ranges: list[tuple[np.datetime64, np.datetime64]]  # local days of departure to keep; none for all
    modes: str | Classifier | None  # for trips that have none: one mode for all, or what infers theirs
    rail_distance: RailDistance | None


@dataclass(frozen=True)
class CleanedPartition:
    trips: pd.DataFrame  # `size`, `departure`, `mode`, `inferred`, and any of FROM_FIRST_FIX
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
    kept = pa.table({"time": segments.time, "lat": segments.lat, "lon": segments.lon})
    return CleanedPartition(trips, kept, segments.dropped, segments.mixed)


def _in_utc(fixes: pd.DataFrame, plan: CleaningPlan) -> pd.DataFrame:
    """The fixes without those at a time that the clocks skipped."""
    time, zoneless = fixes["time"].to_numpy(copy=True), fixes["zoneless"].to_numpy()
    sequence = fixes["sequence"].to_numpy()[zoneless]
    time[zoneless] = timezones.to_utc(time[zoneless], plan.source_zone, sequence, plan.newest_first)
    skipped, fixes = np.isnan(time), fixes.assign(time=time)
    return fixes[~skipped] if skipped.any() else fixes


def _keep_dates(segments: Segments, plan: CleaningPlan) -> None:
    departures = local_times(segments.time[segments.first], plan.local_zone)
    days = departures.tz_localize(None).to_numpy().astype("datetime64[D]")
    wanted = np.any([(first <= days) & (days <= last) for first, last in plan.date_ranges], axis=0)
    segments.drop({"outside the dates": np.repeat(~wanted, segments.sizes)})


def _modes_of(segments: Segments, fixes: pd.DataFrame) -> pd.Series:
    if "mode" not in fixes:
        return pd.Series(UNKNOWN_MODE, range(len(segments.first)), "str")
    codes = np.maximum.reduceat(fixes["mode"].cat.codes.to_numpy()[segments.row], segments.first)
    modes = pd.Categorical.from_codes(codes, fixes["mode"].cat.categories)
    return pd.Series(modes).astype("str").fillna(UNKNOWN_MODE)
