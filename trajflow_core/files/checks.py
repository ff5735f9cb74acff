"""Checks on the whole result of cleaning. Where most of it is at fault, the input was probably misread."""

import pandas as pd

from ..data import limits
from ..errors import Option, TrajFlowError
from ..preprocess.cutting import IMPOSSIBLE, SIMULTANEOUS
from . import timezones
from .parsing.columns import listed
from .summary import CURES, NAME_PEOPLE, NoTripsError, Summary

TRUST_IDS = Option("trust_ids", True, "if it is one traveller with poor positions")


def check_people(mixed: pd.DataFrame, fixes: int, has_people: bool, summary: Summary) -> None:
    """`mixed` has the ids and `size` of the sequences that several travellers made, among so many fixes."""
    unused, size = summary.unused_columns_text(), mixed["size"].sum()
    if len(mixed):
        ids = mixed["user_id"].fillna("trip " + mixed["trip_id"]).fillna("(no id)").unique().tolist()
        whose = "" if ids == ["(no id)"] else f" Their ids: {listed(ids, 5)}."
        text = f"{size:,} of {fixes:,} fixes keep leaping between places, as when people's logs are mixed."
        if size > fixes / 2:
            trips = Option("columns", {"trip_id": "NAME"}, "for one that tells trips apart")
            raise TrajFlowError(text + whose + unused, NAME_PEOPLE, trips, TRUST_IDS)
        summary.remark(f"{text} They were dropped.{whose}", NAME_PEOPLE, TRUST_IDS)
    if (clashes := summary.dropped[SIMULTANEOUS]) > max(0.3 * fixes, 5):
        text = f"{clashes:,} of {fixes:,} fixes are in a second place at one time"
        if not has_people:
            raise TrajFlowError(
                f"{text}, as when several people's logs are mixed.{unused}",
                NAME_PEOPLE,
                Option("columns", {"user_id": ""}, "if it is one person's coarse clock"),
            )
        summary.remark(
            f"{text}. The times may be coarse, or those of upload.", Option("columns", {"time": "NAME"})
        )


def check_trips(trips: pd.DataFrame, summary: Summary) -> None:
    kept = trips["size"].sum() if len(trips) else 0
    if summary.dropped[IMPOSSIBLE] > kept + summary.dropped["outside the dates"]:
        raise TrajFlowError(
            "Most of the trips are faster than any vehicle, so their positions or times are misread.",
            Option("crs", None, "if the positions are not degrees"),
            Option("columns", {"time": "NAME"}, "for another time"),
        )
    if not kept:
        raise NoTripsError(summary)
    if (longest := trips["size"].max()) > limits.FIXES_PER_TRIP:
        raise TrajFlowError(
            f"A trip has {longest:,} fixes, past the limit of {limits.FIXES_PER_TRIP:,}.",
            Option("columns", {"user_id": "NAME"}, "if its id marks a person"),
        )
    for reason in ("poor accuracy", "flagged invalid"):
        if (count := summary.dropped[reason]) > summary.fixes_read / 10:
            summary.remark(
                f"{count:,} of {summary.fixes_read:,} fixes were dropped: {reason}.", CURES[reason]
            )


def check_assumed_zones(trips: pd.DataFrame, zone: str) -> None:
    for flag in ("zoneless", "assumed_local", "assumed_utc"):
        if flag in trips:
            departures, local = trips.loc[trips[flag].to_numpy() == 1, ["departure", "local"]].to_numpy().T
            timezones.check_hours(departures, local, flag == "assumed_utc", zone)
