"""From simulated Japanese trips to scores, by command."""

from collections.abc import Iterator
from itertools import pairwise

from ..inputs import Setup
from ..measuring import Measurement, command
from ..pipeline import commands, warm_up
from ..rows import Row
from .features import budget

GOAL, TRAINING_MINUTES = 3_000_000, 10  # fewer trips get their share of the minutes
MOST_MINUTES, MOST_GIGABYTES = 45, 8
COUNTED = ("prepare", "train", "generate", "evaluate")


def run(setup: Setup) -> Iterator[Row]:
    warm_up()
    seconds = {}
    for size in setup.sizes:
        minutes = TRAINING_MINUTES * size / GOAL
        words = commands(setup.scratch(f"nation-{size}"), "japan", size, minutes, size // 3)
        logs, simulation = setup.cached_output(f"simulated_japan_{size}.parquet", "simulate", "-n", size)
        words["prepare"][0] = logs
        yield Row(f"{size:,}: simulate", simulation, "not counted")
        steps = {}
        for step in COUNTED:
            steps[step] = command(step, *words[step])
            results = {"generate": f"{size // 3:,} trips", "evaluate": scores(steps[step])}
            yield Row(f"{size:,}: {step}", steps[step], results.get(step, budget(step, minutes)))
        total = Measurement(
            sum(step.seconds for step in steps.values()),
            max(step.gigabytes for step in steps.values()),
            "a step failed" * any(step.error for step in steps.values()),
        )
        target = f"{MOST_MINUTES} minutes, under {MOST_GIGABYTES} GB" * (size == GOAL)
        met = total.seconds <= 60 * MOST_MINUTES and total.gigabytes < MOST_GIGABYTES
        yield Row(f"{size:,}: in all", total, f"{total.seconds / 60:.1f} minutes", target, met)
        seconds[size] = {name: step.seconds for name, step in {"in all": total, **steps}.items()}
    for small, large in pairwise(seconds):
        growth = {name: seconds[large][name] / before for name, before in seconds[small].items()}
        result = ", ".join(f"{name} {times:.1f}" for name, times in growth.items())
        met = growth["in all"] <= large / small
        yield Row(
            f"growth of time, {small:,} to {large:,}", Measurement(), result, f"{large / small:g} times", met
        )


def scores(evaluation: Measurement) -> str:
    rows = (
        f"{row}: "
        + ", ".join(f"{name} {score:.3f}" for name, score in own.items() if isinstance(score, float))
        for row, own in evaluation.results.get("scores", {}).items()
    )
    return f"Against the simulated training trips. {'; '.join(rows)}"
