"""Options shared by the commands that generate trips or study them."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from typing import Any


def add_scenario_options(add: Callable[..., Any]) -> None:
    add(
        "--date",
        type=_days,
        action="extend",
        metavar="DAY[..DAY]",
        help="such as 2024-04-01 or 2024-04-01..2024-04-05; repeat as needed (default: one week)",
    )
    add(
        "--close",
        type=Path,
        metavar="FILE",
        help="roads to close: lines, polygons, points or names, with optional modes and hours",
    )
    add("--seed", type=int, default=0, help="the same seed gives the same trips (default: 0)")


def add_study_options(parser: ArgumentParser, endings: str) -> None:
    add = parser.add_argument
    add("-o", "--output", required=True, type=Path, metavar="FILE", help=f"the file to write: {endings}")
    add("--overwrite", action="store_true", help="replace the file even if it holds real trips or other data")
    add("--mode", action="append", help="only this mode; repeatable (default: all)")
    add("--hours", metavar="A-B", help="only these hours, such as 7-9 (default: the whole day)")
    add_scenario_options(add)


def study_options(arguments: Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in ("mode", "hours", "close", "seed", "n", "scheduler")}


def _days(text: str) -> list[date]:
    try:
        first, last = (
            date.fromisoformat(day) for day in (text.split("..") if ".." in text else [text, text])
        )
    except ValueError:
        raise ArgumentTypeError(f"write 2024-04-01 or 2024-04-01..2024-04-05, not {text!r}") from None
    if not 0 <= (last - first).days <= 3660:
        raise ArgumentTypeError(f"{text!r} must run forwards, for at most ten years")
    return [first + timedelta(days) for days in range((last - first).days + 1)]
