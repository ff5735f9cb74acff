"""Options shared by the commands that read trips."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

READING = (
    "timezone",
    "source_timezone",
    "date_order",
    "crs",
    "encoding",
    "layer",
    "person_per",
    "stay_radius",
    "stay_minutes",
    "gap_minutes",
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
        "mode, geometry, start or end; repeat as needed, and leave NAME empty to use none",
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
    add(
        "--date-order", type=str.lower, choices=["dmy", "mdy", "ymd"], help="how to read a date like 01-02-03"
    )
    add("--crs", help="coordinate system of a file that declares none, such as EPSG:6677")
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


def reading_options(arguments: Namespace) -> dict[str, Any]:
    """Keyword arguments for `read_trips`."""
    return {"columns": dict(arguments.column)} | {name: getattr(arguments, name) for name in READING}


def add_scheduler_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="run on your own Dask cluster, such as tcp://10.0.0.5:8786 (default: on this machine)",
    )


def _assignment(text: str) -> tuple[str, str]:
    role, equals, name = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"write ROLE=NAME, such as lat=Y, not {text!r}")
    return role.strip().lower(), name.strip()
