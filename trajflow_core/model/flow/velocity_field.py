"""A velocity field: a residual MLP steered by Wide & Deep conditions."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from ..conditions import HOURS
from .features import Features
from .matching import Velocity

FREQUENCIES = 8


class WideAndDeep(nn.Module):
    def __init__(self, numbers: int, modes: int, places: int, width: int) -> None:
        super().__init__()
        self.wide = nn.Linear(numbers, width)
        self.mode, self.hour = nn.Embedding(modes, 16), nn.Embedding(HOURS, 8)
        nn.init.zeros_(self.hour.weight)
        self.deep = nn.Sequential(nn.Linear(numbers + 24 + places, width), nn.SiLU(), nn.Linear(width, width))
        self.norm = nn.LayerNorm(width)

    def forward(self, features: Features, more: Tensor, places: Tensor) -> Tensor:
        """`more` are further numbers of order one, and `places` the learned features of both ends."""
        numbers = torch.cat([features.numbers, more], dim=1)
        deep = torch.cat([numbers, self.mode(features.mode), self.hour(features.hour), places], dim=1)
        return self.norm(self.wide(numbers) + self.deep(deep))


class VelocityField(nn.Module):
    def __init__(self, size: int, numbers: int, modes: int, places: int, width: int, depth: int) -> None:
        super().__init__()
        self.encode = WideAndDeep(numbers, modes, places, width)
        self.no_conditions = nn.Parameter(torch.zeros(width))
        self.steer = nn.Linear(width, depth * width)
        self.enter = nn.Linear(size + 2 * FREQUENCIES, width)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(depth))
        self.inner: Any = nn.ModuleList(nn.Linear(width, width) for _ in range(depth))
        self.outer = nn.ModuleList(nn.Linear(width, width) for _ in range(depth))
        self.leave = nn.Linear(width, size)
        nn.init.zeros_(self.leave.weight)

    def given(self, encoded: Tensor) -> Velocity:
        """The field under encoded conditions. Their bias on each block is worked out once, for all steps."""
        steering = self.steer(encoded)
        own = torch.cat([inner.bias for inner in self.inner]).to(steering.dtype)
        biases = (steering + own).chunk(len(self.inner), dim=-1)

        def velocity(x: Tensor, t: Tensor) -> Tensor:
            angles = t[:, None] * torch.arange(1, FREQUENCIES + 1, device=x.device) * (torch.pi / 2)
            clock = torch.cat([angles.sin(), angles.cos()], dim=1).expand(len(x), -1)
            h = self.enter(torch.cat([x, clock], dim=1))
            for norm, inner, outer, bias in zip(self.norms, self.inner, self.outer, biases, strict=True):
                h = outer(silu(torch.addmm(bias, norm(h), inner.weight.T))).add_(h)
            return self.leave(h).float()

        return velocity
