"""Finished default trips against the paper's U-Net at full width, on every core: the best of three runs."""

from collections.abc import Iterator

import trajflow_core as api

from ..inputs import Setup
from ..measuring import Results, call, command, timed
from ..rows import Row, speedup_row

TARGETS = {"no network": 200, "on the network": 100}


def run(setup: Setup) -> Iterator[Row]:
    # Speed does not depend on the weights, so the U-Net gets the least training there is.
    test, paper = setup.trips("test"), setup.scratch("generating") / "paper"
    command("train", test, "--recipe", "paper", "--minutes", 1e-3, "--set", "batch=8", "-o", paper).checked()
    few, many = setup.count(512), setup.count(50_000)
    theirs = call(generate, paper, few, False, test)
    peer = few / theirs.seconds
    yield Row(f"`paper`, {few:,} requests", theirs, f"{peer:,.0f} trips/s")
    for where, target in TARGETS.items():
        model = setup.default_model(where == "on the network")
        for allowed in (True, False):
            ours = call(generate, model, many, allowed)
            bfloat16, rate = ours.results.get("bfloat16"), many / ours.seconds
            what = f"a population of {many:,}, {where}, {'with' if bfloat16 else 'without'} bfloat16"
            yield speedup_row(what, ours, rate / peer, target, f"{rate:,.0f} trips/s")
            if not bfloat16:
                break


def generate(folder: str, count: int, allow_bfloat16: bool, like: str | None = None) -> Results:
    import torch

    from trajflow_core.model.device import best_device, fast_precision

    if not allow_bfloat16:
        others = {flag: has for flag, has in torch.cpu.get_capabilities().items() if "bf16" not in flag}
        torch.cpu.get_capabilities = lambda: others
    model = api.load_model(folder)
    wanted = api.Requests.like(api.read_trips(like).take(slice(count))) if like else count
    seconds, trips = timed(lambda: model.generate(wanted), runs=3)
    assert len(trips) == count
    with fast_precision(best_device()):
        return {"seconds": seconds, "bfloat16": torch.is_autocast_enabled(best_device().type)}
