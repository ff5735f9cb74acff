"""Options shared by the commands that read trips."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

READING = (
    "timezone",
    "source_timezone",
    "source_date",
    "date_order",
    "crs",
    "encoding",
    "layer",
    "person_per",
    "stay_radius",
    "stay_minutes",
    "gap_minutes",
    "max_accuracy",
    "keep_invalid",
    "trust_ids",
    "dates",
    "modes",
    "modes_from",
)


def add_profile_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--profile",
        dest="profiles",
        action="append",
        default=[],
        type=lambda text: text.partition("=")[::2],
        metavar="MODE=PROFILE",
        help="a mode's ways: walking, cycling, road, bus, rail or none (default: by its name or speed)",
    )


def add_reading_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading trips").add_argument
    add(
        "--column",
        action="append",
        default=[],
        type=_assignment,
        metavar="ROLE=NAME",
        help="the column, by name or by number from 1, that holds lat, lon, time, date, trip_id, user_id, "
        "mode, geometry, times, start, end, duration, zone, accuracy or valid; repeat as needed, leave NAME "
        "empty to use none, and write user_id=A+B for a person of two columns",
    )
    add(
        "--timezone",
        metavar="ZONE",
        help="zone of local hours, such as Asia/Tokyo (default: the data's place)",
    )
    add(
        "--source-timezone",
        metavar="ZONE",
        help="zone of times that state none, such as UTC (default: local)",
    )
    add("--source-date", metavar="DAY", help="day of times that are only a time of day, such as 2024-05-14")
    add(
        "--date-order", type=str.lower, choices=["dmy", "mdy", "ymd"], help="how to read a date like 01-02-03"
    )
    add("--crs", help="coordinate system of a file that declares none, such as EPSG:6677, GCJ-02 or BD-09")
    add("--encoding", help="text encoding, such as gbk (default: UTF-8, UTF-16, Shift-JIS or Western)")
    add("--layer", help="the layer to read from a GeoPackage that has several")
    add("--person-per", choices=["trip", "file"], help="what marks a person where the data has no user ids")
    add(
        "--stay-radius",
        type=float,
        metavar="METRES",
        help="how far a stay in a log may spread (default: 100)",
    )
    add(
        "--stay-minutes", type=float, metavar="MIN", help="how long a stop must be to end a trip (default: 5)"
    )
    add("--gap-minutes", type=float, metavar="MIN", help="the silence that ends a trip (default: 15 or more)")
    add(
        "--max-accuracy",
        type=float,
        metavar="METRES",
        help="drop fixes whose stated error is larger (default: 100)",
    )
    add("--keep-invalid", action="store_true", default=None, help="keep fixes that a validity column rejects")
    add(
        "--trust-ids",
        action="store_true",
        default=None,
        help="take each id for one traveller, however its fixes zigzag",
    )
    add(
        "--where",
        action="append",
        default=[],
        type=_assignment,
        metavar="COLUMN=VALUE",
        help="keep only such rows, as occupied=1 keeps a taxi's fares; repeat for more values or columns",
    )
    add(
        "--dates",
        action="append",
        metavar="A..B",
        help="keep only trips that depart on these local days, such as 2024-04-01..2024-04-26; repeatable",
    )
    add(
        "--modes",
        metavar="infer|MODE",
        help="for trips that have no mode: infer it from the movement, or give them all one, such as CAR",
    )
    add(
        "--modes-from", type=Path, metavar="LABELLED", help="infer modes as learned from these labelled trips"
    )


def reading_options(arguments: Namespace) -> dict[str, Any]:
    """Keyword arguments for `read_trips`."""
    where: dict[str, list[str]] = {}
    for name, value in arguments.where:
        where.setdefault(name, []).append(value)
    columns = {role.lower(): name for role, name in arguments.column}
    return {"columns": columns, "where": where} | {name: getattr(arguments, name) for name in READING}


def add_scheduler_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="run on your own Dask cluster, such as tcp://10.0.0.5:8786 (default: on this machine)",
    )


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"write a name, = and a value, such as lat=Y, not {text!r}")
    return name.strip(), value.strip()
