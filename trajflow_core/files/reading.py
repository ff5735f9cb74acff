"""Any source of GPS fixes as trips: gather, regroup, clean and cut, check, and name.

Fixes wait on disk between the stages, so memory holds a few batches and a row for each trip.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..data import limits
from ..data.dataset import TripDataset
from ..data.trips import Trips, local_times
from ..errors import TrajFlowError
from ..runtime.parallel import mapped
from ..runtime.ragged import offsets_of
from ..runtime.spill import Spill
from . import timezones
from .batches import batches_of
from .cleaning import SKIPPED, Cleaned, Rules, clean
from .gathering import gather
from .metadata import Metadata
from .naming import named
from .regrouping import Sequences
from .settings import Settings
from .summary import NoTripsError, Summary


def read_trips(source: Any, **options: Any) -> Trips:
    """Trips from a file, folder, archive, data frame or trajectory collection, or a list of them.

    The options are the fields of `Settings`. `prepare` also says what was dropped, and why.
    """
    return prepare(source, **options)[0]


def stream_trips(source: Any, **options: Any) -> Iterator[Trips]:
    """The trips that `read_trips` gives, in batches of whole trips."""
    yield from prepare_batches(source, **options)[0]


def read_dataset(source: Any, **options: Any) -> TripDataset:
    """The trips that `read_trips` gives, with their fixes on disk. A dataset is returned as it is."""
    return source if isinstance(source, TripDataset) else TripDataset.of(stream_trips(source, **options))


def prepare(source: Any, **options: Any) -> tuple[Trips, Summary]:
    """The trips that `read_trips` gives, and an account of what was read, kept and dropped."""
    parts, summary = _prepare(source, options)
    first, *more = parts
    return Trips.concat([first, *more]) if more else first, summary


def prepare_batches(source: Any, **options: Any) -> tuple[Iterator[Trips], Summary]:
    """What `prepare` gives, with the trips left on disk until their batch is asked for."""
    parts, summary = _prepare(source, options)
    return chain.from_iterable(map(batches_of, parts)), summary


def _prepare(source: Any, options: dict[str, Any]) -> tuple[Iterable[Trips], Summary]:
    settings = Settings(**{name: value for name, value in options.items() if value is not None})
    summary = Summary()
    if isinstance(source, Trips):
        source.checked()
    if isinstance(source, Trips) and not settings.timezone and not settings.person_per:
        summary.fixes_read = len(source.time)
        summary.describe(source.table, source.departure, len(source.time), source.timezone)
        return [source], summary
    return _read(source, settings, summary), summary


def _read(source: Any, settings: Settings, summary: Summary) -> Iterator[Trips]:
    chosen_zone, source_zone = (
        name and timezones.zone_named(name) for name in (settings.timezone, settings.source_timezone)
    )
    metadata: list[Metadata | None] = []
    sequences = Sequences()
    for fixes in gather(source, settings, summary, metadata):
        sequences.add(_usable(fixes, summary))
    if not sequences.count:
        raise NoTripsError(summary)
    zone = chosen_zone or _local_zone(sequences, metadata, summary)
    rules = Rules(settings, source_zone or zone, sequences.direction.newest_first)
    if sequences.has_zoneless:
        summary.remark(f"Times that state no zone were taken as {rules.zone}; see --source-timezone.")

    keys, piles = sequences.regrouped()
    knows_people = "user_id" in sequences.columns or "user_id" in settings.columns
    trips, kept = _cut(piles, sequences.count, knows_people, rules, summary)
    if not source_zone:
        timezones.check_hours(trips["departure"].to_numpy()[trips["zoneless"].to_numpy()], zone)
    table, offsets = (
        named(trips, keys, sequences.columns, settings, summary),
        offsets_of(trips["size"].to_numpy()),
    )
    summary.describe(table, local_times(trips["departure"].to_numpy(), zone), int(offsets[-1]), zone)
    notes = {name: note for one in metadata if one for name, note in one.notes.items()}
    return _taken_up(table, offsets, kept, zone, notes)


def _usable(fixes: pd.DataFrame, summary: Summary) -> pd.DataFrame:
    lat, lon = fixes["lat"].to_numpy(), fixes["lon"].to_numpy()
    keep = ~np.isnan(lat) & ~np.isnan(lon)
    summary.fixes_read += int(keep.sum())
    summary.skipped["no position"] += int((~keep).sum())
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
    return fixes if keep.all() else fixes[keep]


def _local_zone(sequences: Sequences, metadata: list[Metadata | None], summary: Summary) -> str:
    recorded = {one and one.timezone for one in metadata}
    if len(recorded) == 1 and (zone := recorded.pop()):
        return timezones.zone_named(zone)
    zone, *others = timezones.zones_of_place(*sequences.positions(500)) or ["UTC"]
    elsewhere = f" Some of it lies in {', '.join(others[:3])}." if others else ""
    summary.remark(f"Local time is {zone}, from the data's place; see --timezone.{elsewhere}")
    return zone


def _cut(
    piles: Iterator[pa.Table], count: int, knows_people: bool, rules: Rules, summary: Summary
) -> tuple[pd.DataFrame, Spill]:
    """A row for each trip, and their fixes. A trip can be named only once all the others are known."""
    tables: list[pd.DataFrame] = []
    kept, leaping = Spill(), 0
    for cleaned in _cleaned(piles, rules):
        summary.dropped.update(cleaned.dropped)
        leaping += cleaned.leaping
        if len(cleaned.trips):
            kept.append(len(tables), cleaned.fixes)
            tables.append(cleaned.trips)
    too_many = max(0.3 * (count - summary.dropped[SKIPPED]), 5)
    if leaping > too_many:
        raise TrajFlowError(
            "The fixes keep leaping between distant places, as when several people's logs are mixed. "
            f"{summary.how_to_name_people()} For one that tells trips apart, give --column trip_id=NAME."
        )
    if not knows_people and (clashes := summary.dropped["two places at one time"]) > too_many:
        raise TrajFlowError(
            f"{clashes:,} of {count:,} fixes are in a second place at one time, as when several people's "
            f"logs are mixed. {summary.how_to_name_people()} If nobody is mixed and the clock is only "
            "coarse, give --column user_id= with no name, to keep one fix for each time."
        )
    if not tables:
        raise NoTripsError(summary)
    trips = pd.concat(tables, ignore_index=True)
    if (longest := trips["size"].max()) > limits.FIXES_PER_TRIP:
        raise TrajFlowError(
            f"A trip has {longest:,} fixes, past the limit of {limits.FIXES_PER_TRIP:,}. "
            "If its id marks a person, say so with --column user_id=NAME."
        )
    return trips, kept


def _cleaned(piles: Iterator[pa.Table], rules: Rules) -> Iterable[Cleaned]:
    start = list(islice(piles, 2))
    if len(start) == 1 and not rules.settings.scheduler:
        return [clean(rules, start[0])]

    return mapped(clean, chain(start, piles), rules, rules.settings.scheduler)


def _taken_up(
    table: pd.DataFrame, offsets: np.ndarray, kept: Spill, zone: str, notes: dict[str, str]
) -> Iterator[Trips]:
    start = 0
    for fixes in kept:
        stop = int(np.searchsorted(offsets, offsets[start] + len(fixes)))
        time, lat, lon = (np.concatenate(column.chunks) for column in fixes.columns)
        rows = table.iloc[start:stop].reset_index(drop=True)
        yield Trips(rows, offsets[start : stop + 1] - offsets[start], time, lat, lon, zone, notes)
        start = stop
