"""The generator of curves: a flow of keypoints, given the length and speed that the first flow drew."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ...geo.paths import Paths
from ...harmonize import Frame, rdp_keypoints
from ..conditions import Conditions
from ..device import fast_precision, tensor_on
from .features import Features
from .length_speed import LengthSpeedFlow
from .matching import euler, guided, matching_loss
from .settings import FlowSettings
from .velocity_field import VelocityField

CONDITION_DROPOUT = 0.05
LENGTH_SPEED_WEIGHT = 0.25  # in the loss, beside the shape's 1
BATCH = 1024


class Steering(NamedTuple):
    """How curves are drawn."""

    temperature: float = 0.6  # by which the shape's noise is scaled
    guidance: float = 2.0  # classifier-free
    # By mode, or 1: a curve is drawn for this multiple of its detour, since streets and fixes cut it short.
    stretch: Sequence[float] = ()
    steps: int = 4  # of Euler's method. Streets give the detail that more would.


class Curves(NamedTuple):
    keypoints: np.ndarray  # (trips, K) from origin to destination
    length: np.ndarray  # metres, with the detail that keypoints miss
    speed: np.ndarray  # m/s


class Flow(nn.Module):
    def __init__(self, settings: FlowSettings, modes: int, place_keys: np.ndarray) -> None:
        super().__init__()
        self.settings, size = settings, 2 * (settings.keypoints - 2)
        # Its place features serve both flows.
        self.length_speed = LengthSpeedFlow(settings, modes, place_keys)
        self.shape = VelocityField(
            size, settings.numbers + 2, modes, settings.places, settings.width, settings.depth
        )

    @property
    def device(self) -> torch.device:
        return self.length_speed.limits.device

    def examples(self, conditions: Conditions, paths: Paths) -> list[Tensor]:
        """The shapes of real trips, and then their examples for the length-and-speed flow."""
        keypoints = rdp_keypoints(paths, self.settings.keypoints)
        frame = Frame(keypoints[:, 0], keypoints[:, -1], np.maximum(paths.length, conditions.distance))
        return [
            tensor_on(self.device, frame.shape_of(keypoints)),
            *self.length_speed.examples(conditions, paths),
        ]

    def forward(self, examples: list[Tensor], generator: torch.Generator) -> Tensor:
        """The loss of each example."""
        shape, length_speed, *columns = examples
        features, shape = Features(*columns), shape.flatten(1)
        places = self.length_speed.places(features.cells, features.blend)
        dropped = torch.rand(len(shape), 1, generator=generator, device=shape.device) < CONDITION_DROPOUT
        encoded = torch.where(
            dropped, self.shape.no_conditions, self.shape.encode(features, length_speed, places)
        )
        loss = matching_loss(self.shape.given(encoded), shape, generator)
        return loss + LENGTH_SPEED_WEIGHT * self.length_speed.loss(length_speed, features, places, generator)

    @torch.inference_mode()
    def sample(
        self,
        conditions: Conditions,
        random: np.random.Generator,
        steering: Steering,
        traced: bool = False,
    ) -> Curves:
        """If `traced`, the keypoints have a first axis of `steps + 1` states, from noise to the curve."""
        count = len(conditions)
        noise = tensor_on(
            self.device, random.standard_normal((count, 2 * self.settings.keypoints - 2), np.float32)
        )
        features = self.length_speed.clamped(Features.of(conditions, self.length_speed.places))
        stretch = np.log(steering.stretch)[conditions.mode] if steering.stretch else np.zeros(count)
        shift = np.c_[stretch, np.zeros(count)]  # of the length and speed, as the flow takes them
        columns = noise, tensor_on(self.device, shift), *features
        with fast_precision(self.device):
            drawn = [
                self._solve(first, second, Features(*rest), steering, traced)
                for first, second, *rest in zip(*(column.split(BATCH) for column in columns), strict=True)
            ]
        length_speed, shapes = (torch.cat(parts).double().cpu().numpy() for parts in zip(*drawn, strict=True))
        length, speed = self.length_speed.decode(length_speed, conditions)
        stretched = self.length_speed.decode(length_speed + shift, conditions)[0]
        frame = Frame(conditions.origin, conditions.destination, stretched)
        states = [frame.keypoints_of(shape.reshape(count, -1, 2)) for shape in shapes.swapaxes(0, 1)]
        return Curves(np.stack(states) if traced else states[0], length, speed)

    def _solve(
        self, noise: Tensor, shift: Tensor, features: Features, steering: Steering, traced: bool
    ) -> tuple[Tensor, Tensor]:
        places = self.length_speed.places(features.cells, features.blend)
        length_speed = self.length_speed.solve(noise[:, :2], features, places, steering.steps)
        velocity = self.shape.given(self.shape.encode(features, length_speed + shift, places))
        if steering.guidance != 1:
            unconditional = self.shape.given(self.shape.no_conditions)
            velocity = guided(
                velocity, unconditional, steering.guidance, every=2 if steering.steps >= 4 else 1
            )
        states: list[Tensor] = []
        shape = euler(
            velocity, steering.temperature * noise[:, 2:], steering.steps, states if traced else None
        )
        return length_speed, torch.stack([*states, shape], dim=1)
