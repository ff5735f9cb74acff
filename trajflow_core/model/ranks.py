"""Training as one of several processes under `torchrun`. Alone, each of these does nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import distributed, nn

from ..errors import TrajFlowError


def best_device() -> torch.device:
    if not torch.cuda.is_available():
        return torch.device("cpu")
    return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count())


def rank() -> int:
    return int(os.environ["RANK"]) if distributed.is_torchelastic_launched() else 0


def count() -> int:
    return int(os.environ["WORLD_SIZE"]) if distributed.is_torchelastic_launched() else 1


@contextmanager
def together() -> Iterator[None]:
    """Join the other processes for the length of a block."""
    joins = count() > 1 and not distributed.is_initialized()
    if joins and (device := best_device()).type == "cuda":
        torch.cuda.set_device(device)
    if joins:
        distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    try:
        yield
    finally:
        if joins:
            distributed.destroy_process_group()


def sharing_gradients(network: nn.Module) -> nn.Module:
    """The network, with the first process's weights, and gradients that are the mean of all."""
    return (
        nn.parallel.DistributedDataParallel(network, find_unused_parameters=True) if count() > 1 else network
    )


def agreed(value: float) -> float:
    """The first process's value. Clocks differ, and all must stop at the same step."""
    if count() == 1:
        return value
    distributed.broadcast(shared := torch.tensor(value, dtype=torch.float64), 0)
    return shared.item()


def agreed_bytes(content: bytes) -> bytes:
    if count() == 1 or not (size := int(agreed(len(content)))):
        return content
    shared = torch.tensor(np.frombuffer(content.ljust(size)[:size], np.uint8))
    distributed.broadcast(shared, 0)
    return shared.numpy().tobytes()


def require_same(identity: str) -> None:
    if count() == 1:
        return
    differing = torch.tensor(int(agreed_bytes(identity.encode()) != identity.encode()))
    distributed.all_reduce(differing)
    if differing:
        raise TrajFlowError("The processes were given different trips or options. Give them all the same.")
