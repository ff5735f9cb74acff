"""Nets from one sequence to another, steered by time and conditions.

Each is made as `Backbone(inputs, outputs, k, width, blocks)`, and maps x (batch, k, inputs),
t (batch or 1,) and encoded conditions (batch or 1, width) to (batch, k, outputs).
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, scaled_dot_product_attention, silu

MULTIPLIERS = (1, 2, 2, 2)
ATTENTION = 16  # the resolution


class Control(nn.Module):
    """Time and conditions as one signal, four times the base width."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.time = nn.Sequential(nn.Linear(width, 4 * width), nn.SiLU(), nn.Linear(4 * width, 4 * width))
        self.conditions = nn.Linear(width, 4 * width)

    def forward(self, t: Tensor, encoded: Tensor) -> Tensor:
        angles = t[:, None] * torch.logspace(0, 2.5, encoded.shape[1] // 2, device=t.device)
        return silu(self.conditions(encoded) + self.time(torch.cat([angles.sin(), angles.cos()], dim=1)))


def _norm(channels: int) -> nn.GroupNorm:
    return nn.GroupNorm(math.gcd(32, channels // 8), channels)


def _convolution(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(_norm(inputs), nn.SiLU(), nn.Conv1d(inputs, outputs, 3, padding=1))


class Attention(nn.Module):
    def __init__(self, channels: int, valid: int) -> None:
        super().__init__()
        self.valid, self.norm = valid, _norm(channels)
        self.enter, self.leave = nn.Linear(channels, 3 * channels), nn.Linear(channels, channels)

    def forward(self, h: Tensor) -> Tensor:
        query, key, value = self.enter(self.norm(h).mT)[:, None].chunk(3, dim=-1)
        seen = scaled_dot_product_attention(query, key[:, :, : self.valid], value[:, :, : self.valid])
        return h + self.leave(seen[:, 0]).mT


class Block(nn.Module):
    """A residual block, to which the control signal adds a bias (the paper's equation 4)."""

    def __init__(self, inputs: int, outputs: int, width: int, attention: nn.Module) -> None:
        super().__init__()
        self.change = nn.Sequential(_convolution(inputs, outputs), _convolution(outputs, outputs))
        self.keep = nn.Identity() if inputs == outputs else nn.Conv1d(inputs, outputs, 1)
        self.steer, self.attention = nn.Linear(4 * width, outputs), attention

    def forward(self, h: Tensor, control: Tensor) -> Tensor:
        return self.attention(self.keep(h) + self.change(h) + self.steer(control)[..., None])


class UNet(nn.Module):
    """Pads to a length that halves evenly. Padding is flagged, is never attended to, and is cut off again."""

    def __init__(self, inputs: int, outputs: int, k: int, width: int, blocks: int) -> None:
        super().__init__()
        self.padding = -k % 2 ** (len(MULTIPLIERS) - 1)
        self.control, self.enter = Control(width), nn.Conv1d(inputs + 1, width, 3, padding=1)
        self.down, self.up = nn.ModuleList(), nn.ModuleList()
        deepest = len(MULTIPLIERS) - 1
        attending = max(0, math.ceil(math.log2((k + self.padding) / ATTENTION)))

        def block(inputs: int, level: int, attend: bool = False) -> Block:
            channels, valid = width * MULTIPLIERS[level], math.ceil(k / 2**level)
            attention = Attention(channels, valid) if attend or level == attending else nn.Identity()
            return Block(inputs, channels, width, attention)

        skips = [width]
        for level, multiplier in enumerate(MULTIPLIERS):
            for _ in range(blocks):
                self.down.append(block(skips[-1], level))
                skips.append(width * multiplier)
            if level < deepest:
                self.down.append(nn.Conv1d(skips[-1], skips[-1], 3, stride=2, padding=1))
                skips.append(skips[-1])
        channels = skips[-1]
        self.middle = nn.ModuleList([block(channels, deepest, attend=True), block(channels, deepest)])
        for level in range(deepest, -1, -1):
            for _ in range(blocks + 1):
                self.up.append(block(channels + skips.pop(), level))
                channels = width * MULTIPLIERS[level]
            if level:
                self.up.append(nn.ConvTranspose1d(channels, channels, 2, stride=2))
        self.leave = _convolution(channels, outputs)

    def forward(self, x: Tensor, t: Tensor, encoded: Tensor) -> Tensor:
        control = self.control(t, encoded)
        flagged = pad(x, (0, 1), value=1.0)
        skips = [h := self.enter(pad(flagged.mT, (0, self.padding)))]
        for layer in self.down:
            skips.append(h := layer(h, control) if isinstance(layer, Block) else layer(h))
        for layer in self.middle:
            h = layer(h, control)
        for layer in self.up:
            h = layer(torch.cat([h, skips.pop()], dim=1), control) if isinstance(layer, Block) else layer(h)
        return self.leave(h).mT[:, : x.shape[1]]


class Recurrent(nn.Module):
    """A bidirectional LSTM that is told, at each point, the conditions and how far along it is."""

    def __init__(self, inputs: int, outputs: int, k: int, width: int, blocks: int) -> None:
        super().__init__()
        self.control, self.steer = Control(width), nn.Linear(4 * width, 4 * width)
        self.enter = nn.Linear(inputs + 1, 4 * width)
        self.lstm = nn.LSTM(4 * width, 2 * width, blocks, batch_first=True, bidirectional=True)
        self.leave = nn.Linear(4 * width, outputs)

    def forward(self, x: Tensor, t: Tensor, encoded: Tensor) -> Tensor:
        along = torch.linspace(-2, 2, x.shape[1], device=x.device)[:, None].expand(len(x), -1, -1)
        h = self.enter(torch.cat([x, along], dim=2)) + self.steer(self.control(t, encoded))[:, None]
        return self.leave(h + self.lstm(h)[0])


BACKBONES = {"unet": UNet, "lstm": Recurrent}
