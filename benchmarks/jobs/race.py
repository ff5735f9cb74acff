"""The time that the default recipe needs to beat the paper's best density_200m after ten minutes."""

from collections.abc import Iterator
from pathlib import Path

from ..bench import Bench
from ..measuring import Measure, command
from ..pipeline import warm_up
from ..rows import Row

BUDGETS = (5, 10, 15, 30, 60)  # seconds
RATE = 1e-3  # at which a narrow U-Net learns most in minutes
SHARE = 20


def run(bench: Bench) -> Iterator[Row]:
    warm_up()
    given, rivals = 60 * bench.minutes(10), {}
    for width in bench.widths:
        settings = "--set", f"width={width}", "--set", f"rate={RATE}"
        model, training = bench.trained(f"paper-{width}", "--recipe", "paper", *settings)
        rivals[score := density(bench, model)] = min(training.seconds, given)  # it may stop early
        yield Row(f"`paper` at width {width}, given {given:.0f} s", training, f"{score:.4f}")
    for seconds in BUDGETS[: 1 if bench.quick else None]:
        model = bench.scratch("race") / "model"
        training = command("train", bench.trips("train"), "--minutes", seconds / 60, "-o", model)
        score = float("inf") if training.error else density(bench, model)
        yield Row(f"`default`, given {seconds} s", training, f"{score:.4f}")
        if score < min(rivals):
            times = rivals[min(rivals)] / training.seconds
            yield Row(
                "whole command that first beat it", training, f"1/{times:.1f}", f"1/{SHARE}", times >= SHARE
            )
            return
    yield Row("no budget beat it", Measure(), target=f"1/{SHARE}")


def density(bench: Bench, model: Path) -> float:
    test, answers = bench.trips("test"), bench.scratch("answers") / "trips.parquet"
    command("generate", model, "--like", test, "-o", answers).checked()
    return command("evaluate", test, answers, "--json").checked().facts["scores"]["generated"]["density_200m"]
