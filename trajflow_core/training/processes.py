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


def world_size() -> int:
    return int(os.environ["WORLD_SIZE"]) if distributed.is_torchelastic_launched() else 1


def join(identity: str) -> None:
    """Meet the other processes, and check that all have the same work."""
    if world_size() == 1:
        return
    if not distributed.is_initialized():
        if on_gpu := torch.cuda.is_available():
            torch.cuda.set_device(best_device())
        with_nccl = on_gpu and distributed.is_nccl_available()  # which Windows lacks
        distributed.init_process_group("cpu:gloo,cuda:nccl" if with_nccl else "gloo")
        atexit.register(distributed.destroy_process_group)
    differing = torch.tensor(int(broadcast_bytes(identity.encode()) != identity.encode()))
    distributed.all_reduce(differing)
    if differing:
        raise TrajFlowError("The processes were given different trips or options. Give them all the same.")


def data_parallel(net: nn.Module) -> nn.Module:
    """The net, with the first process's weights, and gradients that are the mean of all."""
    return nn.parallel.DistributedDataParallel(net, find_unused_parameters=True) if world_size() > 1 else net


def broadcast(value: float) -> float:
    """The first process's value. Clocks differ, and all must stop at the same step."""
    if world_size() == 1:
        return value
    distributed.broadcast(shared := torch.tensor(value, dtype=torch.float64), 0)
    return shared.item()


def broadcast_bytes(content: bytes) -> bytes:
    if world_size() == 1 or not (size := int(broadcast(len(content)))):
        return content
    shared = torch.tensor(np.frombuffer(content.ljust(size)[:size], np.uint8))
    distributed.broadcast(shared, 0)
    return shared.numpy().tobytes()
