"""The time that the default recipe needs to beat the paper's best density_200m after ten minutes."""

from collections.abc import Iterator

from ..inputs import Setup
from ..measuring import Measurement, command
from ..rows import Row, speedup_row
from .features import warm_up

BUDGETS = (5, 10, 15, 30, 60)  # seconds
RATE = 1e-3  # at which a narrow U-Net learns most in minutes
SPEEDUP = 20  # the target


def run(setup: Setup) -> Iterator[Row]:
    warm_up(setup)
    given, peers = 60 * setup.minutes(10), {}
    for width in setup.widths:
        settings = "--set", f"width={width}", "--set", f"rate={RATE}"
        model, training = setup.trained(f"paper-{width}", "--recipe", "paper", *settings)
        score = setup.scores(model)["density_200m"]
        peers[score] = min(training.seconds, given)  # it may stop early
        yield Row(f"`paper` at width {width}, given {given:.0f} s", training, f"{score:.4f}")
    for seconds in BUDGETS[: 1 if setup.quick else None]:
        model = setup.scratch("race") / "model"
        options = "--minutes", seconds / 60, "--no-privacy"  # as its peer has none
        training = command("train", setup.trips("train"), *options, "-o", model)
        score = float("inf") if training.error else setup.scores(model)["density_200m"]
        yield Row(f"`default`, given {seconds} s", training, f"{score:.4f}")
        if score < min(peers):
            times = peers[min(peers)] / training.seconds
            yield speedup_row("the first to beat it", training, times, SPEEDUP, f"{score:.4f}")
            return
    yield Row("no budget beat it", Measurement(), target=f"{SPEEDUP} times")
