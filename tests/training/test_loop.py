"""The training loop on a clock that only the net's work moves."""

import numpy as np
import pytest
import torch

from trajflow_core.training import loop
from trajflow_core.training.examples import Examples
from trajflow_core.training.run import TrainingRun

BATCH, VALIDATION_DRAWS = 256, 1024  # as in the paper's recipe
SAVING = 3  # seconds of the allowed overrun that are left for finishing the model


def fitted(monkeypatch, step_seconds, budget, start=0.0, timed=True, slope=1.0, **schedule):
    """The clock at the end, the steps taken, and the net's one weight."""
    clock = [start]

    class Slow(torch.nn.Linear):
        def forward(self, examples, generator):
            clock[0] += step_seconds * len(examples[0]) / BATCH / (1 if self.training else 3)
            return slope * self.weight[0] * examples[0]

    monkeypatch.setattr(TrainingRun, "seconds", property(lambda run: clock[0]))
    net, rows, run = Slow(1, 1, bias=False), np.arange(10), TrainingRun(budget, 0, timed=timed)
    torch.nn.init.zeros_(net.weight)
    examples = Examples([(rows, [torch.ones(10)])], np.ones(10), rows < 2, 0, VALIDATION_DRAWS)
    loop.fit(net, torch.optim.SGD(net.parameters(), 1), examples, run, loop.Schedule(BATCH, **schedule))
    return clock[0], run.losses[-1][0], net.weight.item()


@pytest.mark.parametrize(
    ("budget", "step_seconds"), [(1, 8), (30, 0.14), (30, 2), (30, 18), (600, 2.9), (600, 50)]
)
def test_a_budget_is_used_and_overrun_by_at_most_a_fifth_or_15_seconds(monkeypatch, budget, step_seconds):
    seconds, _, weight = fitted(monkeypatch, step_seconds, budget)
    assert budget - step_seconds <= seconds <= budget + max(budget / 5, 15) - SAVING
    assert weight < 0


def test_a_quick_net_takes_its_least_steps_even_when_the_time_has_gone(monkeypatch):
    assert fitted(monkeypatch, 0.01, 1, start=60)[1] == loop.LEAST_STEPS


def test_the_clock_stops_no_protected_run(monkeypatch):
    assert fitted(monkeypatch, 100, 1, timed=False, steps=30)[1] == 30


def test_gradients_are_clipped_unless_told_not_to(monkeypatch):
    clipped, whole = (fitted(monkeypatch, 0, 1, slope=7, steps=20, clip=clip)[2] for clip in (1, 0))
    assert whole / clipped == pytest.approx(7, rel=1e-4)
