"""The paper's DDPM noise schedule, and the DDIM sampler."""

import torch
from torch import Tensor

from ..model.flow.matching import Velocity

LEVELS = 300
SIGNAL = (1 - torch.linspace(1e-6, 5e-2, LEVELS, dtype=torch.float64)).cumprod(0)  # share of the variance


def ddim(noise_in: Velocity, x: Tensor, steps: int, bound: Tensor) -> Tensor:
    """Denoise x in `steps` jumps, at most one a level, each to the noise of the level that it lands on.

    `noise_in(x, level / LEVELS)` predicts the noise. Guesses at the data are kept within ±bound.
    """
    levels = torch.linspace(LEVELS - 1, -1, min(steps, LEVELS) + 1).round().long()[:-1]
    signals = SIGNAL[levels].tolist()
    for t, now, then in zip((levels / LEVELS).to(x.device), signals, [*signals[1:], 1.0], strict=True):
        data = ((x - (1 - now) ** 0.5 * noise_in(x, t[None])) / now**0.5).clamp(-bound, bound)
        x = then**0.5 * data + ((1 - then) / (1 - now)) ** 0.5 * (x - now**0.5 * data)
    return x
