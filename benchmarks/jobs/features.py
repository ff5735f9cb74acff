"""Each feature through the API and by command, on few and on many simulated trips."""

from collections.abc import Iterator
from functools import cache

from ..inputs import CITY, Setup
from ..measuring import call, command
from ..pipeline import Plan, every_step, steps, through_api
from ..rows import Row

SIZES = {2_000: 0.05, 20_000: 0.15}  # trips, and minutes of training and of the audit
QUICK_SIZE = 1000, 0.02


def sizes(setup: Setup) -> list[tuple[int, float]]:
    return [QUICK_SIZE] if setup.quick else list(SIZES.items())


def budget(step: str, minutes: float) -> str:
    return f"of a budget of {60 * minutes:g} s" if step.startswith(("train", "audit")) else ""


def plan_in(setup: Setup, folder: str, count: int, minutes: float) -> Plan:
    inputs = setup.raw_logs(CITY, count, modes=False), setup.simulated_map(CITY)
    return Plan(str(setup.scratch(folder)), count, minutes, *map(str, inputs))


@cache
def warm_up(setup: Setup) -> None:
    """Compile the kernels, as the first use after installing does. A quick run's times do not matter."""
    if not setup.quick:
        call(every_step, *plan_in(setup, "warm-up", *QUICK_SIZE))


def run(setup: Setup) -> Iterator[Row]:
    warm_up(setup)
    for count, minutes in sizes(setup):
        for_api = plan_in(setup, "api", count, minutes)
        for name, step in steps(plan_in(setup, "commands", count, minutes)).items():
            what, result = f"{count:,} trips: {name}", budget(name, minutes)
            yield Row(f"{what}, API", call(through_api, name, *for_api), result)
            yield Row(f"{what}, command", command(*step.words), result)
