"""Finished default trips against the paper's U-Net at full width, on every core: the best of three runs."""

from collections.abc import Iterator

import trajflow_core as api

from ..inputs import Setup
from ..measuring import Results, call, command, timed
from ..rows import Row, speedup_row


def run(setup: Setup) -> Iterator[Row]:
    model = setup.model or setup.trained("default")[0]
    # Speed does not depend on the weights, so the U-Net gets the least training there is.
    test, paper = setup.trips("test"), setup.scratch("generating") / "paper"
    command("train", test, "--recipe", "paper", "--minutes", 1e-3, "--set", "batch=8", "-o", paper).checked()
    few, many = setup.count(512), setup.count(50_000)
    theirs, ours = call(generate, paper, few, test), call(generate, model, many)
    peer, rate = few / theirs.seconds, many / ours.seconds
    yield Row(f"`paper`, {few:,} requests", theirs, f"{peer:,.0f} trips/s")
    yield speedup_row(
        f"`{model.name}`, a population of {many:,}", ours, rate / peer, 50, f"{rate:,.0f} trips/s"
    )


def generate(folder: str, count: int, like: str | None = None) -> Results:
    model = api.load_model(folder)
    wanted = api.Requests.like(api.read_trips(like).take(slice(count))) if like else count
    seconds, trips = timed(lambda: model.generate(wanted), runs=3)
    assert len(trips) == count
    return {"seconds": seconds}
