"""Any source of GPS fixes as trips: gather, regroup, clean and cut, check, and name.

Fixes wait on disk between the stages, so memory holds a few batches and a row for each trip.
"""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..data.clock import Clock, local_times
from ..data.dataset import TripDataset
from ..data.trips import Trips, merged_notes
from ..errors import Option, TrajFlowError
from ..preprocess.cutting import CuttingOptions
from ..preprocess.modes import INFERRED_MODES, Classifier, RailDistance, by_rules, learn_classifier
from ..runtime.parallel import mapped
from ..runtime.ragged import offsets_of
from ..runtime.spill import Spill
from . import checks, timezones
from .batches import batches_of
from .cleaning import CleanedPartition, CleaningPlan, clean
from .gathering import gather
from .metadata import Metadata
from .naming import trip_table
from .options import ReadingOptions
from .parsing.selection import unselected_fixes
from .regrouping import Sequences
from .summary import NoTripsError, Summary

# Columns of fixes that flag them to be dropped, and the reason that the summary gives.
FLAGS = {
    "invalid": "flagged invalid",
    "coarse": "poor accuracy",
    "placeholder": "placeholder id",
    "staying": "stay",
    "unmarked": "no trip id",
}


def read_trips(source: Any, **options: Any) -> Trips:
    """Trips from a file, folder, archive, data frame or trajectory collection, or a list of them.

    Raw logs are cleaned and cut into trips. `prepare` also says what was dropped, and why.

    Args:
        source: What to read.
        options: The fields of `ReadingOptions`, such as `columns`, `timezone`, `where`, `dates` and `modes`.

    Example:
        >>> trips = read_trips("logs/", columns={"user_id": "driver"}, where={"occupied": 1}, modes="CAR")
    """
    return prepare(source, **options)[0]


def stream_trips(source: Any, **options: Any) -> Iterator[Trips]:
    """The trips that `read_trips(source, **options)` gives, in batches of whole trips.

    Example:
        >>> write_trips(stream_trips("logs/"), "trips.parquet")
    """
    yield from prepare_batches(source, **options)[0]


def read_dataset(source: Any, **options: Any) -> TripDataset:
    """The trips that `read_trips(source, **options)` gives, with their fixes on disk.

    A dataset has been read already, and is returned as it is.

    Example:
        >>> dataset = read_dataset("logs/", dates="2024-04-01..2024-04-26")
    """
    ReadingOptions.of(options)  # a mistyped option is an error in either case
    return source if isinstance(source, TripDataset) else TripDataset.of(stream_trips(source, **options))


def prepare(source: Any, **options: Any) -> tuple[Trips, Summary]:
    """The trips that `read_trips(source, **options)` gives, and a summary of what was kept and dropped.

    Example:
        >>> trips, summary = prepare("logs/")
        >>> print(summary.dropped, summary.remarks)
    """
    parts, summary = _prepare(source, ReadingOptions.of(options))
    first, *more = parts
    return Trips.concat([first, *more]) if more else first, summary


def prepare_batches(source: Any, **options: Any) -> tuple[Iterator[Trips], Summary]:
    """What `prepare(source, **options)` gives, with the trips left on disk until their batch is asked for.

    Example:
        >>> batches, summary = prepare_batches("logs/")
    """
    parts, summary = _prepare(source, ReadingOptions.of(options))
    return chain.from_iterable(map(batches_of, parts)), summary


def _prepare(source: Any, options: ReadingOptions) -> tuple[Iterable[Trips], Summary]:
    summary = Summary()
    if isinstance(source, Trips):
        source.checked()
        changes = (options.timezone, options.person_per, options.where, options.dates, options.modes)
        if not any(changes) and options.modes_from is None:
            summary.fixes_read = len(source.time)
            summary.describe(source.table, source.local_departure(), len(source.time), source.timezone)
            return [source], summary
    return _read(source, options, summary), summary


def _read(source: Any, options: ReadingOptions, summary: Summary) -> Iterator[Trips]:
    chosen_zone, source_zone = (
        name and timezones.zone_named(name) for name in (options.timezone, options.source_timezone)
    )
    rail_distance = _rail_distance(options, summary)
    modes = _modes_for_unlabelled(options, rail_distance)
    metadata: list[Metadata | None] = []
    sequences = Sequences()
    for fixes in gather(source, options, summary, metadata):
        if options.where:
            fixes = fixes.assign(unselected=unselected_fixes(fixes, options.where))
        sequences.add(_usable(fixes, summary))
    if not sequences.count:
        raise NoTripsError(summary)
    clock = Clock(chosen_zone) if chosen_zone else _local_clock(sequences, metadata, summary)
    zone, source_clock = clock.timezone, Clock(source_zone) if source_zone else clock
    if sequences.has_zoneless:
        summary.remark(
            f"Times that state no zone were taken as {source_zone or zone}.",
            Option("source_timezone", None, "for another"),
        )

    cutting = CuttingOptions(**{field.name: getattr(options, field.name) for field in fields(CuttingOptions)})
    newest_first = sequences.row_order.newest_first
    plan = CleaningPlan(
        cutting, clock, source_clock, newest_first, options.date_ranges(), modes, rail_distance
    )
    keys, partitions = sequences.regrouped()
    trips, kept, mixed = _cut(_cleaned(partitions, plan, options.scheduler), summary)
    has_people = "user_id" in sequences.columns or "user_id" in options.columns
    checks.check_people(keys.iloc[mixed], sequences.count, has_people, summary)
    checks.check_trips(trips, summary)
    if not source_zone:
        checks.check_assumed_zones(trips, zone)

    table = trip_table(trips, keys, sequences.columns, options, summary)
    offsets = offsets_of(trips["size"].to_numpy())
    local = local_times(trips["local"].to_numpy(), "UTC").tz_localize(None)
    in_zone = local_times(trips["departure"].to_numpy(), zone).tz_localize(None)
    if elsewhere := np.count_nonzero(np.abs((local - in_zone).total_seconds()) > 1):
        summary.remark(
            f"{elsewhere:,} trips start in other time zones, and are at the local times of their own.",
            Option("timezone", None, "for one zone throughout"),
        )
    summary.describe(table, local, int(offsets[-1]), zone)
    notes = _notes(metadata, table["trip_id"], summary)
    if options.infers_modes:  # and not by a count, which one person could tip, as the note reaches a model
        notes |= INFERRED_MODES
    if inferred := int(trips["inferred"].sum()):
        summary.remark(
            f"The modes of {inferred:,} trips were inferred from the movement, and some are wrong."
        )
    return _loaded(table, offsets, kept, Clock(zone, bool(elsewhere)), notes)


def _notes(metadata: list[Metadata | None], ids: pd.Series, summary: Summary) -> dict[str, str]:
    notes = merged_notes([one.notes if one else {} for one in metadata])
    # TrajFlow 0.2.0 called trips simulated if any were. The simulator numbers its own from 0, with no gap.
    is_doubtful = "simulated" in notes and any(one and one.version == 1 for one in metadata)
    if is_doubtful and "generated" not in notes and not ids.isin(pd.RangeIndex(len(ids)).astype(str)).all():
        del notes["simulated"]
        summary.remark(
            "TrajFlow 0.2.0 marked these trips as simulated, but some may be real. All count as real."
        )
    return notes


def _rail_distance(options: ReadingOptions, summary: Summary) -> RailDistance | None:
    """The map is read only if modes are to be inferred."""
    if options.network is None or not options.infers_modes:
        return None
    from ..network.rails import rail_distance_of  # compiled, so loaded only when needed

    if (distance := rail_distance_of(options.network)) is None:
        summary.remark("The map was read. It has no railways, so trains were told by their movement alone.")
    return distance


def _modes_for_unlabelled(
    options: ReadingOptions, rail_distance: RailDistance | None
) -> str | Classifier | None:
    if options.modes_from is None:
        return options.one_mode or (by_rules if options.modes else None)
    try:
        return learn_classifier(stream_trips(options.modes_from), rail_distance)
    except TrajFlowError as error:
        # The reading options are those of the logs, so none of them would mend the labelled trips.
        raise TrajFlowError(
            f"Cannot learn modes from the labelled trips. {error.text}",
            Option("modes_from", None, "with trips that have been prepared"),
            Option("modes", "infer", "to go by rules instead"),
        ) from None


def _usable(fixes: pd.DataFrame, summary: Summary) -> pd.DataFrame:
    lat, lon = fixes["lat"].to_numpy(), fixes["lon"].to_numpy()
    keep = ~np.isnan(lat) & ~np.isnan(lon)
    summary.fixes_read += int(keep.sum())
    summary.skipped["no position"] += int((~keep).sum())
    faults = {
        "position (0, 0)": (lat == 0) & (lon == 0),
        "position out of range": (np.abs(lat) > 90) | (np.abs(lon) > 180),
        "no time": fixes["time"].isna().to_numpy(),
    } | {reason: fixes[flag].to_numpy() == 1 for flag, reason in FLAGS.items() if flag in fixes}
    for reason, faulty in faults.items():
        summary.dropped[reason] += int((keep & faulty).sum())
        keep &= ~faulty
    return fixes if keep.all() else fixes[keep]


def _local_clock(sequences: Sequences, metadata: list[Metadata | None], summary: Summary) -> Clock:
    recorded = {one and one.timezone for one in metadata}
    if len(recorded) == 1 and (zone := recorded.pop()):
        return Clock(timezones.zone_named(zone), any(one and one.hours_by_origin for one in metadata))
    zone, *_ = timezones.zones_of_place(*sequences.positions(500)) or ["UTC"]
    summary.remark(f"Local time is {zone}, from the data's place.", Option("timezone", None, "for another"))
    return Clock(zone, by_origin=True)


def _cleaned(
    partitions: Iterator[pa.Table], plan: CleaningPlan, scheduler: str | None
) -> Iterable[CleanedPartition]:
    start = list(islice(partitions, 2))
    if len(start) == 1 and not scheduler:
        return [clean(plan, start[0])]
    return mapped(clean, chain(start, partitions), plan, scheduler)


def _cut(partitions: Iterable[CleanedPartition], summary: Summary) -> tuple[pd.DataFrame, Spill, list[int]]:
    """A row for each trip, their fixes, and the mixed sequences. Trips are named once all are known."""
    tables: list[pd.DataFrame] = []
    kept, mixed = Spill(), []
    for partition in partitions:
        summary.dropped.update(partition.dropped)
        mixed += partition.mixed
        if len(partition.trips):
            kept.append(len(tables), partition.fixes)
            tables.append(partition.trips)
    return pd.concat(tables or [pd.DataFrame()], ignore_index=True), kept, mixed


def _loaded(
    table: pd.DataFrame, offsets: np.ndarray, kept: Spill, clock: Clock, notes: dict[str, str]
) -> Iterator[Trips]:
    """The trips, read back from disk one partition at a time."""
    start = 0
    for fixes in kept:
        stop = int(np.searchsorted(offsets, offsets[start] + len(fixes)))
        time, lat, lon = (np.concatenate(column.chunks) for column in fixes.columns)
        rows = table.iloc[start:stop].reset_index(drop=True)
        within = offsets[start : stop + 1] - offsets[start]
        yield Trips(rows, within, time, lat, lon, clock.timezone, notes, hours_by_origin=clock.by_origin)
        start = stop
