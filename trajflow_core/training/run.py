"""One training run's clock, and the checkpoint from which it resumes."""

import json
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

import safetensors
import safetensors.torch
import torch
from torch import nn

from ..runtime.atomic import replacing
from . import processes


class Progress(NamedTuple):
    seconds: float  # spent, in this run and any that it resumes
    budget: float
    losses: list[list[float]]  # step, training loss, held-out loss


@dataclass
class TrainingState:
    step: int = 0
    best_step: int = 0
    best_loss: float = float("inf")
    began: float = 0.0  # seconds into the run, at the first step
    seconds: float = 0.0
    stalls: int = 0  # checks that were no better
    first_gap: float | None = None  # between held-out and learned examples' losses, at the first check


@dataclass
class Run:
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

    def save(self, at: TrainingState, modules: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        if self.checkpoint is None:
            return
        tensors = dict(modules.state_dict())
        for number, state in optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer.{number}.{name}": value for name, value in state.items()}
        notes = {
            "identity": self.identity,
            "position": json.dumps(asdict(at)),
            "losses": json.dumps(self.losses),
        }
        with replacing(self.checkpoint) as scratch:
            safetensors.torch.save_file(
                {name: value.cpu() for name, value in tensors.items()}, scratch, notes
            )

    def resume(self, modules: nn.Module, optimizer: torch.optim.Optimizer) -> TrainingState:
        """Take up this same run's checkpoint, if the first process has a whole one."""
        notes = json.loads(processes.agreed_bytes(json.dumps(self._notes()).encode()))
        if notes.get("identity") != self.identity:
            return TrainingState(began=self.seconds)
        content = processes.agreed_bytes(self.checkpoint.read_bytes() if self.checkpoint else b"")
        tensors, state = safetensors.torch.load(content), optimizer.state_dict()
        for key in [key for key in tensors if key.startswith("optimizer.")]:
            _, number, name = key.split(".")
            state["state"].setdefault(int(number), {})[name] = tensors.pop(key)
        modules.load_state_dict(tensors)
        optimizer.load_state_dict(state)
        at = TrainingState(**json.loads(notes["position"]))
        self.started, self.losses = time.monotonic() - at.seconds, json.loads(notes["losses"])
        return at

    def _notes(self) -> dict[str, str]:
        if self.checkpoint is None or not self.checkpoint.is_file():
            return {}
        try:
            with safetensors.safe_open(self.checkpoint, "pt") as file:
                return file.metadata() or {}
        except safetensors.SafetensorError:
            return {}
