"""Each feature through the API and by command, on few and on many simulated trips."""

from collections.abc import Iterator

from ..inputs import CITY, Setup
from ..measuring import call, command
from ..pipeline import commands, through_api, warm_up
from ..rows import Row

SIZES = {4_000: 0.1, 40_000: 0.25}  # trips, and minutes of training and of the audit


def sizes(setup: Setup) -> list[tuple[int, float]]:
    return [(count, setup.minutes(minutes)) for count, minutes in SIZES.items()][: 1 if setup.quick else None]


def budget(step: str, minutes: float) -> str:
    return f"of a budget of {60 * minutes:g} s" if step in ("train", "audit") else ""


def run(setup: Setup) -> Iterator[Row]:
    warm_up()
    for count, minutes in sizes(setup):
        for_api, plan = setup.scratch("api"), (CITY, count, minutes, count)
        for step, words in commands(setup.scratch("commands"), *plan).items():
            what, result = f"{count:,} trips: {step}", budget(step, minutes)
            yield Row(f"{what}, API", call(through_api, step, for_api, *plan), result)
            yield Row(f"{what}, command", command(step, *words), result)
