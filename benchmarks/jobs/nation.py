"""From raw simulated logs of Japan to a protected model on its network, new trips and volumes, by command."""

from collections.abc import Iterator
from itertools import pairwise

from ..inputs import PROTECTED, Setup
from ..measuring import Measurement, command
from ..rows import Row
from .features import budget, warm_up

GOAL, TRAINING_MINUTES = 3_000_000, 10  # fewer trips get their share of the minutes
MOST_MINUTES, MOST_GIGABYTES = 25, 6


def run(setup: Setup) -> Iterator[Row]:
    warm_up(setup)
    network, seconds = setup.simulated_map(setup.nation), {}
    for size in setup.sizes:
        logs, folder = setup.raw_logs(setup.nation, size, modes=True), setup.scratch("nation")
        model, pseudo, minutes = folder / "model", folder / "pseudo.parquet", TRAINING_MINUTES * size / GOAL
        commands = {
            "train": [logs, "--network", network, *PROTECTED, "--minutes", minutes, "-o", model],
            "generate": [model, "-n", size // 3, "-o", pseudo],
            "volumes": [pseudo, "--network", model, "-o", folder / "volumes.geoparquet"],
        }
        steps = {}
        for step, words in commands.items():
            steps[step] = command(step, *words)
            result = budget(step, minutes) or f"{size // 3:,} trips"
            yield Row(f"{size:,}: {step}", steps[step], result)
        total = Measurement(
            sum(step.seconds for step in steps.values()),
            max(step.gigabytes for step in steps.values()),
            "a step failed" * any(step.error for step in steps.values()),
        )
        target = f"{MOST_MINUTES} minutes and {MOST_GIGABYTES} GB" * (size == GOAL)
        met = total.seconds <= 60 * MOST_MINUTES and total.gigabytes <= MOST_GIGABYTES
        yield Row(f"{size:,}: in all", total, f"{total.seconds / 60:.1f} minutes", target, met)
        seconds[size] = {name: step.seconds for name, step in {"in all": total, **steps}.items()}
    for small, large in pairwise(seconds):
        growth = {name: seconds[large][name] / before for name, before in seconds[small].items()}
        result = ", ".join(f"{name} {times:.1f}" for name, times in growth.items())
        met = growth["in all"] <= large / small
        yield Row(
            f"growth of time, {small:,} to {large:,}", Measurement(), result, f"{large / small:g} times", met
        )
