"""Fitting a net within a time budget, and stopping before it overfits."""

import copy
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from ..model.device import fast_precision
from . import processes
from .examples import Columns, Examples
from .run import TrainingRun

VALIDATE_EVERY = 200  # steps
LEAST_STEPS = 20  # however short the budget, if they fit in the grace
GRACE = 5.0  # seconds past the deadline, by which the last step is to end
PATIENCE = 1000  # steps without a better held-out loss, or half of those before it if that is more
SAVE_EVERY = 15.0  # seconds
LEAST_GAIN = 1e-6  # in the held-out loss, to count as better


class Schedule(NamedTuple):
    batch: int
    reserve: float = 0  # seconds of the budget that are left for the caller
    plateau: bool = (
        False  # halve the rate at each validation that is no better, rather than near the deadline
    )
    patience: int = PATIENCE
    steps: float = float("inf")  # at most
    bfloat16: bool = True  # where the device is fast at it
    clip: float = 1.0  # the greatest norm of a gradient, or 0 for no limit


def fit(
    net: nn.Module, optimizer: torch.optim.Optimizer, examples: Examples, run: TrainingRun, schedule: Schedule
) -> None:
    """Leave in `net` the averaged weights that did best on the held-out examples.

    `net(columns, generator)` gives each example's loss. Several processes each take a share of a batch.
    """
    device, learner = examples.device, processes.data_parallel(net)
    # `to` packs a copied LSTM's weights into one block again, as cuDNN wants them.
    average, best = copy.deepcopy(net).to(device).eval(), copy.deepcopy(net)
    modules = nn.ModuleDict({"net": net, "average": average, "best": best})
    rates = [group["lr"] for group in optimizer.param_groups]  # before a checkpoint lowers them
    state = run.resume(modules, optimizer)
    random, generator = (
        np.random.default_rng([run.seed, state.step, processes.rank()]),
        torch.Generator(device),
    )
    generator.manual_seed(int(random.integers(2**62)))
    weights, averaged = tuple(net.parameters()), tuple(average.parameters())
    precision = fast_precision(device, schedule.bfloat16)
    deadline, saved, recent = run.budget - schedule.reserve, run.seconds, []
    latest = max(deadline, run.seconds) + GRACE

    def loss_on(sample: Columns) -> float:
        with torch.no_grad(), precision:
            return processes.broadcast(average(sample, torch.Generator(device).manual_seed(0)).mean().item())

    net.train()
    for columns in examples.draws(-(-schedule.batch // processes.world_size()), random):
        state.step, step_began = state.step + 1, run.seconds
        left = (deadline - run.seconds) / max(deadline - state.began, 1e-9) if run.timed else 1.0
        left = processes.broadcast(left)
        left = min(left, 1 - state.step / schedule.steps)
        share = 0.5**state.stalls if schedule.plateau else min(1, state.step / 50, max(1.5 * left, 0.01))
        for group, rate in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * share
        with precision:
            loss = learner(columns, generator).mean()
        optimizer.zero_grad()
        loss.backward()
        if schedule.clip:
            nn.utils.clip_grad_norm_(weights, schedule.clip, foreach=True)
        optimizer.step()
        recent.append(loss.detach())
        with torch.no_grad():
            torch._foreach_lerp_(averaged, weights, max(0.002, 8 / (state.step + 8)))

        next_step_ends = 2 * run.seconds - step_began
        too_slow = processes.broadcast(run.timed and next_step_ends > latest)
        out_of_time = too_slow or (left <= 0 and state.step >= LEAST_STEPS)
        if state.step % VALIDATE_EVERY == 0 or out_of_time:
            sample = examples.validation
            if out_of_time and not state.best_step:  # no weights are chosen by this loss, so a batch will do
                sample = [column[:: -(-len(column) // schedule.batch)] for column in sample]
            held_loss = loss_on(sample)
            run.losses.append([state.step, round(torch.stack(recent).mean().item(), 4), round(held_loss, 4)])
            recent.clear()
            if held_loss < state.best_loss - LEAST_GAIN:
                state.best_step, state.best_loss = state.step, held_loss
                best.load_state_dict(average.state_dict())
            else:
                state.stalls += 1
            if out_of_time or state.step - state.best_step >= max(schedule.patience, state.best_step / 2):
                break
        # The step at which a run is saved depends on the clock, so an untimed one starts its net again.
        if run.timed and run.seconds - saved >= SAVE_EVERY:
            saved = state.seconds = run.seconds
            run.save(state, modules, optimizer)
        run.report_progress()
    net.load_state_dict(best.state_dict())
    net.eval()
