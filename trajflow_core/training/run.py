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

from ..errors import TrajFlowError
from ..model.record import read_record, record_path
from ..model.storage import check_writable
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
    stalls: int = 0  # validations that were no better


@dataclass
class TrainingRun:
    budget: float  # seconds
    seed: int
    started: float = field(default_factory=time.monotonic)
    checkpoint: Path | None = None
    releases: Path | None = None  # see Ledger
    timed: bool = (
        True  # whether the clock may stop it. Time depends on the data, so never in a protected run.
    )
    identity: str = ""  # a checkpoint is resumed only by a run with the same
    report: Callable[[Progress], None] = lambda progress: None
    losses: list[list[float]] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    def report_progress(self) -> None:
        self.report(Progress(self.seconds, self.budget, self.losses))

    def is_late(self, share: float = 1.0) -> bool:
        """Whether a share of the budget is spent, so that all processes must stop. It reports progress."""
        self.report_progress()
        return bool(processes.broadcast(self.timed and self.seconds >= share * self.budget))

    def save(self, state: TrainingState, modules: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        if self.checkpoint is None:
            return
        tensors = dict(modules.state_dict())
        for number, moments in optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer.{number}.{name}": value for name, value in moments.items()}
        notes = {
            "identity": self.identity,
            "state": json.dumps(asdict(state)),
            "losses": json.dumps(self.losses),
        }
        with replacing(self.checkpoint, private=True) as scratch:
            safetensors.torch.save_file(
                {name: value.cpu() for name, value in tensors.items()}, scratch, notes
            )

    def resume(self, modules: nn.Module, optimizer: torch.optim.Optimizer) -> TrainingState:
        """Take up this same run's checkpoint, if the first process has a whole one."""
        own = metadata_of(self.checkpoint) if self.checkpoint else {}
        notes = json.loads(processes.broadcast_bytes(json.dumps(own).encode()))
        if notes.get("identity") != self.identity:
            return TrainingState(began=self.seconds)
        content = processes.broadcast_bytes(self.checkpoint.read_bytes() if self.checkpoint else b"")
        tensors, state = safetensors.torch.load(content), optimizer.state_dict()
        for key in [key for key in tensors if key.startswith("optimizer.")]:
            _, number, name = key.split(".")
            state["state"].setdefault(int(number), {})[name] = tensors.pop(key)
        modules.load_state_dict(tensors)
        optimizer.load_state_dict(state)
        resumed = TrainingState(**json.loads(notes["state"]))
        self.started, self.losses = time.monotonic() - resumed.seconds, json.loads(notes["losses"])
        return resumed

    def finish(self) -> None:
        """Remove what a run needs to resume, once the model is saved."""
        for path in (self.checkpoint, self.releases):
            if path and metadata_of(path):
                path.unlink(missing_ok=True)


def check_beside(folder: Path) -> tuple[Path, Path]:
    """The paths of a model's checkpoint and releases. A file of the user's with such a name is left alone."""
    checkpoint, releases = (
        folder.with_name(f"{folder.name}.{ending}") for ending in ("training", "releases")
    )
    for path, read in {
        checkpoint: metadata_of,
        releases: metadata_of,
        record_path(folder): read_record,
    }.items():
        if path.exists() and not read(path):
            raise TrajFlowError(
                f"Training needs the name {path}, and something else is there. "
                "Move it, or give the model another name."
            )
    check_writable(folder.parent)
    return checkpoint, releases


def metadata_of(path: Path) -> dict[str, str]:
    """Empty for anything but a checkpoint or a run's releases."""
    try:
        with safetensors.safe_open(path, "np") as file:
            metadata = file.metadata() or {}
    except (safetensors.SafetensorError, OSError):
        return {}
    return metadata if "identity" in metadata and metadata.keys() & {"losses", "trajflow"} else {}
