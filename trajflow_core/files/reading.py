"""Any source of GPS fixes as trips: gather, check, place in time, cut, and name."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..errors import TrajFlowError
from ..ragged import offsets_of
from ..trips import UNKNOWN_MODE, Trips
from . import limits
from .cleaning import clock
from .cleaning.cutting import Runs, cut
from .gathering import gather
from .metadata import Metadata
from .parsing.values import unique
from .settings import Settings
from .summary import NoTripsError, Summary

UNKNOWN_PERSON = "unknown"


def read_trips(source: Any, **options: Any) -> Trips:
    """Trips from a file, folder, archive, data frame or trajectory collection, or a list of them.

    The options are the fields of `Settings`. `prepare` also says what was dropped, and why.
    """
    return prepare(source, **options)[0]


def stream_trips(source: Any, **options: Any) -> Iterator[Trips]:
    """The trips that `read_trips` gives, in batches of whole trips."""
    trips = read_trips(source, **options)
    starts = np.flatnonzero(np.diff(trips.first // limits.BATCH_FIXES, prepend=-1))
    for start, stop in zip(starts, [*starts[1:], len(trips)], strict=True):
        yield trips.take(slice(start, stop))


def prepare(source: Any, **options: Any) -> tuple[Trips, Summary]:
    """The trips that `read_trips` gives, and an account of what was read, kept and dropped."""
    settings = Settings(**{name: value for name, value in options.items() if value is not None})
    summary = Summary()
    if isinstance(source, Trips) and not settings.timezone and not settings.person_per:
        trips, summary.fixes_read = source, len(source.time)
    else:
        trips = _read(source, settings, summary)
    summary.describe(trips)
    if "user_id" not in trips.table:
        summary.remark("There are no user ids, so this counts as one person; see --person-per.")
    return trips, summary


def _read(source: Any, settings: Settings, summary: Summary) -> Trips:
    chosen_zone, source_zone = (
        name and clock.zone_named(name) for name in (settings.timezone, settings.source_timezone)
    )
    fixes, metadata = gather(source, settings, summary)
    fixes = _usable(fixes, summary)
    zone = chosen_zone or _local_zone(fixes, metadata, summary)
    fixes["sequence"] = _sequences(fixes)
    if fixes["zoneless"].any():
        fixes = _in_utc(fixes, source_zone or zone, summary)

    runs = cut(fixes, fixes["sequence"].to_numpy(), settings, summary)
    if not len(runs.row):
        raise NoTripsError(summary)
    if runs.sizes.max() > limits.FIXES_PER_TRIP:
        raise TrajFlowError(
            f"A trip has {runs.sizes.max():,} fixes, past the limit of {limits.FIXES_PER_TRIP:,}. "
            "If its id marks a person, say so with --column user_id=NAME."
        )
    if not source_zone:
        departures = runs.first[fixes["zoneless"].to_numpy()[runs.row[runs.first]]]
        clock.check_hours(runs.time[departures], zone)
    notes = {name: note for one in metadata if one for name, note in one.notes.items()}
    table = _table(fixes, runs, settings, summary)
    return Trips(table, offsets_of(runs.sizes), runs.time, runs.lat, runs.lon, zone, notes)


def _usable(fixes: pd.DataFrame, summary: Summary) -> pd.DataFrame:
    lat, lon = fixes["lat"].to_numpy(), fixes["lon"].to_numpy()
    keep = ~np.isnan(lat) & ~np.isnan(lon)
    summary.fixes_read = int(keep.sum())
    summary.skipped["no position"] += len(fixes) - summary.fixes_read
    faults = {
        "position (0, 0)": (lat == 0) & (lon == 0),
        "position out of range": (np.abs(lat) > 90) | (np.abs(lon) > 180),
        "no time": fixes["time"].isna(),
        "stay": fixes.get("staying", False) == 1,
        "no trip id": fixes.get("unmarked", False) == 1,
    }
    for reason, faulty in faults.items():
        summary.dropped[reason] += int((keep & np.asarray(faulty)).sum())
        keep &= ~np.asarray(faulty)
    return _kept(fixes, keep, summary)


def _kept(fixes: pd.DataFrame, keep: np.ndarray, summary: Summary) -> pd.DataFrame:
    if not keep.any():
        raise NoTripsError(summary)
    return fixes if keep.all() else fixes[keep]


def _local_zone(fixes: pd.DataFrame, metadata: list[Metadata | None], summary: Summary) -> str:
    recorded = {one and one.timezone for one in metadata}
    if len(recorded) == 1 and (zone := recorded.pop()):
        return clock.zone_named(zone)
    zone, *others = clock.zones_of_place(fixes["lat"].to_numpy(), fixes["lon"].to_numpy()) or ["UTC"]
    elsewhere = f" Some of it lies in {', '.join(others[:3])}." if others else ""
    summary.remark(f"Local time is {zone}, from the data's place; see --timezone.{elsewhere}")
    return zone


def _sequences(fixes: pd.DataFrame) -> np.ndarray:
    """Numbers the sets of fixes that may join in a trip. Only a known person's fixes join across files."""
    part, kind, file = (fixes[name].to_numpy() for name in ("part", "kind", "file"))
    keys = [kind, part, file]
    if "user_id" in fixes:
        people = fixes["user_id"].cat
        person = people.reorder_categories(people.categories.sort_values()).cat.codes.to_numpy()
        keys = [kind, part, np.where((person < 0) | (part > 0), file, -1), person]
    if "trip_id" in fixes:
        keys.append(fixes["trip_id"].cat.codes.to_numpy())
    changes = np.flatnonzero(np.append(True, np.any([key[1:] != key[:-1] for key in keys], axis=0)))
    stretches = pd.DataFrame({at: key[changes] for at, key in enumerate(reversed(keys))})
    # Trips with ids keep the file's order. Others are ordered by person, so that row order does not matter.
    numbers = stretches.groupby(list(stretches.columns), sort="trip_id" not in fixes).ngroup()
    return np.repeat(numbers.to_numpy(), np.diff(changes, append=len(fixes)))


def _in_utc(fixes: pd.DataFrame, zone: str, summary: Summary) -> pd.DataFrame:
    summary.remark(f"Times that state no zone were taken as {zone}; see --source-timezone.")
    time, zoneless = fixes["time"].to_numpy(copy=True), fixes["zoneless"].to_numpy()
    time[zoneless] = clock.to_utc(time[zoneless], zone, fixes["sequence"].to_numpy()[zoneless])
    summary.dropped["time skipped by daylight saving"] += int(np.isnan(time).sum())
    return _kept(fixes.assign(time=time), ~np.isnan(time), summary)


def _table(fixes: pd.DataFrame, runs: Runs, settings: Settings, summary: Summary) -> pd.DataFrame:
    firsts = fixes.iloc[runs.row[runs.first]].reset_index(drop=True)
    numbers = pd.Series(np.arange(1, len(firsts) + 1)).astype("str")
    given = firsts["trip_id"].astype("str") if "trip_id" in firsts else numbers
    # Given ids go first, so that no made-up number displaces one.
    ids = unique(pd.concat([given.dropna(), numbers[given.isna()]])).sort_index()
    if renamed := int((given.notna() & (ids != given)).sum()):
        summary.remark(f"Trips that shared an id with another and were given a suffix like -2: {renamed:,}.")
    table = pd.DataFrame({"trip_id": ids, "mode": UNKNOWN_MODE})
    if "mode" in fixes:
        codes = np.maximum.reduceat(fixes["mode"].cat.codes.to_numpy()[runs.row], runs.first)
        modes = pd.Categorical.from_codes(codes, fixes["mode"].cat.categories)
        table["mode"] = pd.Series(modes).astype("str").fillna(UNKNOWN_MODE)
    if "user_id" in firsts or settings.person_per:
        stand_ins = {
            None: UNKNOWN_PERSON,
            "trip": "trip-" + ids,
            "file": "file-" + (firsts["file"] + 1).astype("str"),
        }
        people = firsts.get("user_id", pd.Series(index=firsts.index)).astype("str")
        table["user_id"] = people.fillna(stand_ins[settings.person_per])
    if "on_atlas" in firsts:
        table["on_atlas"] = firsts["on_atlas"]
    return table
