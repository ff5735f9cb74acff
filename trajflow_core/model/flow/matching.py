"""Conditional flow matching: straight paths from noise at t = 0 to data at t = 1."""

from collections.abc import Callable
from itertools import count

import torch
from torch import Tensor

Velocity = Callable[[Tensor, Tensor], Tensor]  # x (batch, size), t (batch or 1,) -> (batch, size)


def matching_loss(velocity: Velocity, data: Tensor, generator: torch.Generator) -> Tensor:
    """(batch,) squared error of a field, at logit-normal times, where there is most to learn."""
    noise = torch.randn(data.shape, generator=generator, device=data.device)
    t = torch.randn(len(data), generator=generator, device=data.device).sigmoid()
    error = velocity(noise.lerp(data, t[:, None]), t) - (data - noise)
    return error.square().mean(dim=1)


def euler(velocity: Velocity, x: Tensor, steps: int, trace: list[Tensor] | None = None) -> Tensor:
    """Carry x along a field from t = 0 to t = 1. `trace` collects the state before each step."""
    for t in torch.arange(steps, device=x.device)[:, None] / steps:
        if trace is not None:
            trace.append(x)
        x = x + velocity(x, t) / steps
    return x


def midpoint(velocity: Velocity, x: Tensor, steps: int) -> Tensor:
    """As `euler`, to second order: each step costs two, and goes by the velocity half-way along it."""
    for t in torch.arange(steps, device=x.device)[:, None] / steps:
        x = x + velocity(x + velocity(x, t) / (2 * steps), t + 0.5 / steps) / steps
    return x


def guided(conditional: Velocity, unconditional: Velocity, guidance: float, every: int = 1) -> Velocity:
    """Classifier-free guidance: 0 ignores the conditions, 1 follows them, and more stresses them.

    What the conditions add changes slowly along a path, so it may be worked out only `every` few steps.
    """
    calls, added = count(), torch.zeros(())

    def velocity(x: Tensor, t: Tensor) -> Tensor:
        nonlocal added
        steered = conditional(x, t)
        if next(calls) % every == 0:
            added = steered - unconditional(x, t)
        return steered + (guidance - 1) * added

    return velocity
