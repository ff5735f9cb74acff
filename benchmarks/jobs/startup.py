"""Whole commands in a new process, after a first use: the median of five runs."""

from collections.abc import Iterator

from ..inputs import Setup
from ..measuring import command
from ..rows import Row


def run(setup: Setup) -> Iterator[Row]:
    hundred = "-n", 100, "-o", setup.scratch("startup") / "trips.parquet"
    commands = {
        "`trajflow --help`": (0.3, "--help"),
        "100 trips from the shipped `japan`": (5, "generate", "japan", *hundred),
    }
    if setup.model:
        commands[f"100 trips from `{setup.model.name}`"] = 5, "generate", setup.model, *hundred
    for what, (target, *words) in commands.items():
        command(*words)
        runs = sorted((command(*words) for _ in range(1 if setup.quick else 5)), key=lambda run: run.seconds)
        median = next((run for run in runs if run.error), runs[len(runs) // 2])
        yield Row(what, median, target=f"{target} s", met=median.seconds <= target)
