"""Fitting a network within a time budget, with early stopping and checkpoints."""

import copy
import json
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from ..atomic import replacing

CHECK_EVERY = 200  # steps
LEAST_STEPS = 20  # however short the budget
PATIENCE = 1000  # steps without a better held-out loss, or half of those before it if that is more
VALIDATION_SIZE = 6000  # draws of noise and time, spread over the held-out examples
SAVE_EVERY = 15.0  # seconds
LEAST_GAIN = 1e-6  # in the held-out loss, to count as better


class Progress(NamedTuple):
    seconds: float  # spent, in this run and any that it resumes
    budget: float
    losses: list[list[float]]  # step, training loss, held-out loss


class Schedule(NamedTuple):
    plateau: bool = False  # halve the rate at each check that is no better, rather than near the deadline
    patience: int = PATIENCE
    steps: float = float("inf")  # at most
    checked: int = VALIDATION_SIZE
    bfloat16: bool = True  # where the device is fast at it


USUAL = Schedule()


@dataclass
class Run:
    """One training run's clock, checkpoint file and reporting."""

    budget: float  # seconds
    seed: int
    started: float = field(default_factory=time.monotonic)
    checkpoint: Path | None = None
    identity: str = ""  # a checkpoint is resumed only by a run with the same
    report: Callable[[Progress], None] = lambda progress: None
    losses: list[list[float]] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started


@dataclass
class _Position:
    step: int = 0
    best_step: int = 0
    best_loss: float = float("inf")
    seconds: float = 0.0
    stalls: int = 0  # checks that were no better


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fast_precision(device: torch.device, wanted: bool = True) -> torch.autocast:
    """A context that computes in bfloat16 where the device has hardware for it."""
    if device.type == "cuda":
        fast = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        fast = any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_bf16", "amx_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=wanted and fast)


def fit(
    network: nn.Module,
    optimizer: torch.optim.Optimizer,
    examples: list[Tensor],
    weight: np.ndarray,
    held: np.ndarray,
    batch: int,
    run: Run,
    reserve: float,
    schedule: Schedule = USUAL,
) -> None:
    """Leave in `network` the averaged weights that did best on the `held` examples.

    `network(examples, generator)` gives each example's loss. Examples are drawn in proportion to
    `weight`. The last `reserve` seconds of the budget are left for the caller.
    """
    device = examples[0].device
    # `to` packs a copied LSTM's weights into one block again, as cuDNN wants them.
    average, best = copy.deepcopy(network).to(device).eval(), copy.deepcopy(network)
    modules = nn.ModuleDict({"network": network, "average": average, "best": best})
    rates = [group["lr"] for group in optimizer.param_groups]  # before a checkpoint lowers them
    at = _resume(run, modules, optimizer)
    random, generator = np.random.default_rng([run.seed, at.step]), torch.Generator(device)
    generator.manual_seed(int(random.integers(2**62)))
    draw = _sampler(weight * ~held, random, device)
    checked = _sampler(weight * held if held.any() else weight, np.random.default_rng(run.seed), device)(
        schedule.checked
    )
    weights, averaged = tuple(network.parameters()), tuple(average.parameters())
    precision = fast_precision(device, schedule.bfloat16)
    deadline, saved, recent = run.budget - reserve, run.seconds, []

    network.train()
    while True:
        at.step += 1
        left = (deadline - run.seconds) / max(deadline, 1e-9)
        left = min(left, 1 - at.step / schedule.steps)
        share = 0.5**at.stalls if schedule.plateau else min(1, at.step / 50, max(1.5 * left, 0.01))
        for group, rate in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * share
        rows = draw(batch)
        with precision:
            loss = network([column[rows] for column in examples], generator).mean()
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
        optimizer.step()
        recent.append(loss.detach())
        with torch.no_grad():
            torch._foreach_lerp_(averaged, weights, max(0.002, 8 / (at.step + 8)))

        out_of_time = left <= 0 and at.step >= LEAST_STEPS
        if at.step % CHECK_EVERY == 0 or out_of_time:
            with torch.no_grad(), precision:
                same_noise = torch.Generator(device).manual_seed(0)
                held_loss = average([column[checked] for column in examples], same_noise).mean().item()
            run.losses.append([at.step, round(torch.stack(recent).mean().item(), 4), round(held_loss, 4)])
            recent.clear()
            if held_loss < at.best_loss - LEAST_GAIN:
                at.best_step, at.best_loss = at.step, held_loss
                best.load_state_dict(average.state_dict())
            else:
                at.stalls += 1
            if out_of_time or at.step - at.best_step >= max(schedule.patience, at.best_step / 2):
                break
        if run.seconds - saved >= SAVE_EVERY:
            saved = at.seconds = run.seconds
            _save(run, at, modules, optimizer)
        run.report(Progress(run.seconds, run.budget, run.losses))
    network.load_state_dict(best.state_dict())
    network.eval()


def _sampler(
    weight: np.ndarray, random: np.random.Generator, device: torch.device
) -> Callable[[int], Tensor]:
    cumulative = np.cumsum(weight) / weight.sum()
    return lambda count: torch.as_tensor(
        np.searchsorted(cumulative[:-1], random.random(count), "right"), device=device
    )


def _save(run: Run, at: _Position, modules: nn.Module, optimizer: torch.optim.Optimizer) -> None:
    if run.checkpoint is None:
        return
    tensors = dict(modules.state_dict())
    for number, state in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer.{number}.{name}": value for name, value in state.items()}
    notes = {"identity": run.identity, "position": json.dumps(asdict(at)), "losses": json.dumps(run.losses)}
    with replacing(run.checkpoint) as scratch:
        safetensors.torch.save_file({name: value.cpu() for name, value in tensors.items()}, scratch, notes)


def _resume(run: Run, modules: nn.Module, optimizer: torch.optim.Optimizer) -> _Position:
    """Take up this same run's checkpoint, if there is a whole one."""
    if run.checkpoint is None or not run.checkpoint.is_file():
        return _Position()
    try:
        with safetensors.safe_open(run.checkpoint, "pt") as file:
            notes = file.metadata() or {}
    except safetensors.SafetensorError:
        return _Position()
    if notes.get("identity") != run.identity:
        return _Position()
    tensors, state = safetensors.torch.load(run.checkpoint.read_bytes()), optimizer.state_dict()
    for key in [key for key in tensors if key.startswith("optimizer.")]:
        _, number, name = key.split(".")
        state["state"].setdefault(int(number), {})[name] = tensors.pop(key)
    modules.load_state_dict(tensors)
    optimizer.load_state_dict(state)
    at = _Position(**json.loads(notes["position"]))
    run.started, run.losses = time.monotonic() - at.seconds, json.loads(notes["losses"])
    return at
