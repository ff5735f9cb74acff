"""Where torch computes, and in which precision."""

import os

import numpy as np
import torch


def best_device() -> torch.device:
    if not torch.cuda.is_available():
        return torch.device("cpu")
    return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count())


def fast_precision(device: torch.device, wanted: bool = True) -> torch.autocast:
    """A context that computes in bfloat16 where the device has hardware for it."""
    if device.type == "cuda":
        fast = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        fast = any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_bf16", "amx_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=wanted and fast)


def tensor_on(device: torch.device, array: np.ndarray) -> torch.Tensor:
    """In 32 bits if it holds floats, and else as indices."""
    return torch.tensor(array, dtype=torch.float32 if array.dtype.kind == "f" else torch.int64, device=device)
