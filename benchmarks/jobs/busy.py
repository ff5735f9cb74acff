"""The same training on two idle cores, and while another process holds one of them."""

from collections.abc import Iterator

from ..inputs import Setup
from ..measuring import command, two_cores
from ..rows import Row
from .features import warm_up

STEPS, MOST_SLOWDOWN = 3000, 2.5


def run(setup: Setup) -> Iterator[Row]:
    warm_up(setup)
    steps, runs = setup.count(STEPS), []
    # The budget is ample, so both runs take every step. Tuning would hide their time.
    options = "--no-privacy", "--set", f"steps={steps}", "--set", "tuning=false"
    for one_busy in (False, True):
        with two_cores(one_busy):
            runs.append(
                command("train", setup.trips("test"), *options, "-o", setup.scratch("busy") / "model")
            )
    idle, busy = runs
    times = busy.seconds / idle.seconds
    yield Row(f"{steps:,} steps, idle", idle)
    target = f"{MOST_SLOWDOWN} times"
    yield Row("with one core busy", busy, f"{times:.1f} times slower", target, times <= MOST_SLOWDOWN)
