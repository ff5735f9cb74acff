"""Settling what a source's columns mean, by trying the roles that their names propose on its first fixes."""

import re

import numpy as np

from ...errors import Option
from ..options import ReadingOptions
from ..summary import Summary
from . import columns, people, quality, trip_ids
from .labelling import ids_of
from .roles import CLOCK_PARTS, DATE_PARTS
from .sample import Sample
from .table import Chunks
from .time_columns import choose_time, trial_times
from .values import labels


def settle_people(tables: Chunks, sample: Sample, roles: dict[str, str], options: ReadingOptions) -> None:
    """What can be settled without times, and so for lines too."""
    if "user_id" not in options.columns:
        people.choose_by_name(tables, sample, roles)
    is_chosen = "household" in options.columns or isinstance(options.columns.get("user_id"), list | tuple)
    is_chosen |= bool(re.search("[+,]", str(options.columns.get("user_id"))))
    if not is_chosen and not people.numbered_by_household(sample, roles):
        roles.pop("household", None)


def settle_fixes(sample: Sample, roles: dict[str, str], options: ReadingOptions, summary: Summary) -> bool:
    """Revise the roles of a source with a row for each fix. Returns whether trip 0 stands for no trip."""
    if "valid" not in options.columns:
        quality.choose_validity(sample.rows, roles)
    roles.pop("times", None)  # which may then be the time
    choose_time(sample, roles, options)
    names = [name for name in sample.rows.columns if name not in roles.values()]
    if not names and not roles.keys() & {"trip_id", "mode", "id"}:
        return False  # nothing is in doubt
    sample.time = trial_times(sample, roles, options).seconds
    if "state" in roles:
        sample.time[labels(sample.rows[roles["state"]], keywords=True) == "STAY"] = np.nan

    zero_is_no_trip = "trip_id" in roles and trip_ids.zero_lies_between_trips(
        sample, _people(sample, roles), sample.rows[roles["trip_id"]]
    )
    if "trip_id" in roles and "trip_id" not in options.columns:
        _settle_trip_id(sample, roles, zero_is_no_trip, options, summary)
    if "id" in roles and "id" not in options.columns and _has_named_ids(sample, roles):
        del roles["id"]  # a column named just id is the last resort
    if "user_id" not in options.columns and not options.trust_ids:
        people.separate_travellers(sample, roles, summary)
    name = roles.get("mode")
    if (
        name
        and "mode" not in options.columns
        and trip_ids.are_fix_modes(sample, _people(sample, roles), sample.rows[name])
    ):
        del roles["mode"]
        summary.remark(
            f"Column {name} looks like the receiver's mode, and was not used.",
            Option("columns", {"mode": name}, "if it is that of travel"),
        )
    return zero_is_no_trip


def _people(sample: Sample, roles: dict[str, str]) -> np.ndarray:
    return sample.groups(*(roles[role] for role in ("household", "user_id") if role in roles))


def _has_named_ids(sample: Sample, roles: dict[str, str]) -> bool:
    return any(
        ids_of(sample.rows[roles[role]]).notna().any() for role in ("user_id", "trip_id") if role in roles
    )


def _settle_trip_id(
    sample: Sample, roles: dict[str, str], zero_is_no_trip: bool, options: ReadingOptions, summary: Summary
) -> None:
    name, person = roles["trip_id"], _people(sample, roles)
    ids = ids_of(sample.rows[name])
    in_trip = (ids.codes >= 0) & ~(zero_is_no_trip & np.asarray(ids == "0"))
    marked = Sample(
        sample.rows, sample.lat, sample.lon, np.where(in_trip, sample.time, np.nan), sample.is_whole
    )
    may_be_legs = "mode" in roles and sample.groups(roles["mode"]).any()  # which run into each other too
    if trip_ids.hold_stays(marked, person, ids.codes):
        reason = "its ids hold a long stay"
        if "user_id" not in roles and "user_id" not in options.columns:
            roles["user_id" if columns.plain(name) == "tid" else "id"] = name  # OwnTracks' tracker id
    elif not may_be_legs and trip_ids.are_links(marked, person, ids.codes):
        reason = "its ids change every few moments"
    else:
        return
    del roles["trip_id"]
    summary.remark(
        f"Column {name} was not taken for trips, since {reason}.",
        Option("columns", {"trip_id": name}, "if it marks them"),
    )
    names = [other for other in sample.rows.columns if other not in roles.values()]
    ranked = columns.find_all([name, *names], columns.FIX_ROLES["trip_id"])
    if later := ranked[ranked.index(name) + 1 :]:
        roles["trip_id"] = later[0]
        _settle_trip_id(sample, roles, False, options, summary)


def used_roles(roles: dict[str, str], has_lines: bool) -> dict[str, str]:
    """Without the roles that names proposed and reading has no need of."""
    idle = set() if has_lines else {"times", "start", "end", "duration"}
    if "time" in roles:
        idle |= set(CLOCK_PARTS)
    if "date" in roles or not roles.keys() >= set(DATE_PARTS):
        idle |= set(DATE_PARTS)
    if "accuracy" in roles:
        idle.add("hdop")
    return {role: name for role, name in roles.items() if role not in idle}
