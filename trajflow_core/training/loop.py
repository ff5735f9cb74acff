"""Fitting a network within a time budget, and stopping before it learns its examples by heart."""

import copy
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from ..model.device import fast_precision
from . import processes
from .examples import Columns, Examples
from .run import Progress, Run

CHECK_EVERY = 200  # steps
LEAST_STEPS = 20  # however short the budget
PATIENCE = 1000  # steps without a better held-out loss, or half of those before it if that is more
SAVE_EVERY = 15.0  # seconds
LEAST_GAIN = 1e-6  # in the held-out loss, to count as better


class Schedule(NamedTuple):
    batch: int
    reserve: float = 0  # seconds of the budget that are left for the caller
    plateau: bool = False  # halve the rate at each check that is no better, rather than near the deadline
    patience: int = PATIENCE
    steps: float = float("inf")  # at most
    # How much more the loss may fall on learned examples than on held-out ones, as a share of it.
    most_memory: float | None = None
    bfloat16: bool = True  # where the device is fast at it


def fit(
    network: nn.Module, optimizer: torch.optim.Optimizer, examples: Examples, run: Run, schedule: Schedule
) -> None:
    """Leave in `network` the averaged weights that did best on the held-out examples.

    `network(columns, generator)` gives each example's loss. Several processes each take a share of a batch.
    """
    device, learner = examples.device, processes.sharing_gradients(network)
    # `to` packs a copied LSTM's weights into one block again, as cuDNN wants them.
    average, best = copy.deepcopy(network).to(device).eval(), copy.deepcopy(network)
    modules = nn.ModuleDict({"network": network, "average": average, "best": best})
    rates = [group["lr"] for group in optimizer.param_groups]  # before a checkpoint lowers them
    at = run.resume(modules, optimizer)
    random, generator = np.random.default_rng([run.seed, at.step, processes.rank()]), torch.Generator(device)
    generator.manual_seed(int(random.integers(2**62)))
    weights, averaged = tuple(network.parameters()), tuple(average.parameters())
    precision = fast_precision(device, schedule.bfloat16)
    deadline, saved, recent = run.budget - schedule.reserve, run.seconds, []

    def loss_on(sample: Columns) -> float:
        with torch.no_grad(), precision:
            return processes.agreed(average(sample, torch.Generator(device).manual_seed(0)).mean().item())

    def remembers(held_loss: float) -> bool:
        if schedule.most_memory is None:
            return False
        gap = held_loss - loss_on(examples.seen)
        # Two samples differ by chance from the start, so it is the gap's growth that tells.
        at.first_gap = gap if at.first_gap is None else at.first_gap
        return gap - at.first_gap > schedule.most_memory * held_loss

    network.train()
    for columns in examples.draws(-(-schedule.batch // processes.count()), random):
        at.step += 1
        left = processes.agreed((deadline - run.seconds) / max(deadline - at.began, 1e-9))
        left = min(left, 1 - at.step / schedule.steps)
        share = 0.5**at.stalls if schedule.plateau else min(1, at.step / 50, max(1.5 * left, 0.01))
        for group, rate in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * share
        with precision:
            loss = learner(columns, generator).mean()
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
        optimizer.step()
        recent.append(loss.detach())
        with torch.no_grad():
            torch._foreach_lerp_(averaged, weights, max(0.002, 8 / (at.step + 8)))

        out_of_time = left <= 0 and at.step >= LEAST_STEPS
        if at.step % CHECK_EVERY == 0 or out_of_time:
            held_loss = loss_on(examples.unseen)
            run.losses.append([at.step, round(torch.stack(recent).mean().item(), 4), round(held_loss, 4)])
            recent.clear()
            if not remembers(held_loss) and held_loss < at.best_loss - LEAST_GAIN:
                at.best_step, at.best_loss = at.step, held_loss
                best.load_state_dict(average.state_dict())
            else:
                at.stalls += 1
            if out_of_time or at.step - at.best_step >= max(schedule.patience, at.best_step / 2):
                break
        if run.seconds - saved >= SAVE_EVERY:
            saved = at.seconds = run.seconds
            run.save(at, modules, optimizer)
        run.report(Progress(run.seconds, run.budget, run.losses))
    network.load_state_dict(best.state_dict())
    network.eval()
