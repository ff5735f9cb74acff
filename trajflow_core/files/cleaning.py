"""One pile of whole sequences as trips. This is the work that threads or a cluster share out."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from ..data.trips import UNKNOWN_MODE
from ..preprocess.cutting import cut
from . import timezones
from .settings import Settings
from .summary import Summary

SKIPPED = "time skipped by daylight saving"


@dataclass(frozen=True)
class Rules:
    settings: Settings
    zone: str  # of times that state none
    newest_first: bool


@dataclass(frozen=True)
class Cleaned:
    trips: pd.DataFrame  # `sequence`, `size`, `departure`, `zoneless`, `mode`, and perhaps `on_atlas`
    fixes: pa.Table
    dropped: Counter[str]
    leaping: int


def clean(rules: Rules, pile: pa.Table) -> Cleaned:
    fixes, summary = pile.to_pandas(split_blocks=True, use_threads=False), Summary()
    if fixes["zoneless"].any():
        fixes = _in_utc(fixes, rules, summary)
    runs = cut(fixes, fixes["sequence"].to_numpy(), rules.settings, summary)
    first = runs.first
    firsts = fixes.iloc[runs.row[first]].filter(["sequence", "zoneless", "on_atlas"]).reset_index(drop=True)
    trips = firsts.assign(size=runs.sizes, departure=runs.time[first], mode=UNKNOWN_MODE)
    if "mode" in fixes:
        codes = np.maximum.reduceat(fixes["mode"].cat.codes.to_numpy()[runs.row], first)
        modes = pd.Categorical.from_codes(codes, fixes["mode"].cat.categories)
        trips["mode"] = pd.Series(modes).astype("str").fillna(UNKNOWN_MODE)
    kept = pa.table({"time": runs.time, "lat": runs.lat, "lon": runs.lon})
    return Cleaned(trips, kept, summary.dropped, runs.leaping)


def _in_utc(fixes: pd.DataFrame, rules: Rules, summary: Summary) -> pd.DataFrame:
    time, zoneless = fixes["time"].to_numpy(copy=True), fixes["zoneless"].to_numpy()
    sequence = fixes["sequence"].to_numpy()[zoneless]
    time[zoneless] = timezones.to_utc(time[zoneless], rules.zone, sequence, rules.newest_first)
    skipped = np.isnan(time)
    summary.dropped[SKIPPED] += int(skipped.sum())
    fixes = fixes.assign(time=time)
    return fixes[~skipped] if skipped.any() else fixes
