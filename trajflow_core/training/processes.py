"""Training as one of several processes under `torchrun`. Alone, each of these does nothing."""

import atexit
import os

import numpy as np
import torch
from torch import distributed, nn

from ..errors import TrajFlowError
from ..model.device import best_device


def rank() -> int:
    return int(os.environ["RANK"]) if distributed.is_torchelastic_launched() else 0


def count() -> int:
    return int(os.environ["WORLD_SIZE"]) if distributed.is_torchelastic_launched() else 1


def join(identity: str) -> None:
    """Meet the other processes, and check that all have the same work."""
    if count() == 1:
        return
    if not distributed.is_initialized():
        if on_gpu := torch.cuda.is_available():
            torch.cuda.set_device(best_device())
        distributed.init_process_group("cpu:gloo,cuda:nccl" if on_gpu else "gloo")
        atexit.register(distributed.destroy_process_group)
    differing = torch.tensor(int(agreed_bytes(identity.encode()) != identity.encode()))
    distributed.all_reduce(differing)
    if differing:
        raise TrajFlowError("The processes were given different trips or options. Give them all the same.")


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
