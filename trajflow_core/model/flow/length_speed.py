"""The flow of two numbers for each trip: its detour, which gives its length, and its mean speed."""

import numpy as np
import torch
from torch import Tensor, nn

from ...geo.paths import Paths
from ..conditions import Conditions
from ..device import tensor_on
from .features import LOOP_METRES, Features, log_distance
from .matching import matching_loss, midpoint
from .places import PlaceFeatures
from .settings import FlowSettings
from .velocity_field import VelocityField

DURATION_GIVEN = 0.25  # share of training examples
LEAST_DETOUR = 0.003  # added to a detour, so that a straight trip's has a logarithm
DEPTH = 2
SPEED_GAIN, MOST_GAIN = 0.4, 3.0  # the power of the distance by which a speed grows, and its greatest factor


class LengthSpeedFlow(nn.Module):
    speed_scale: Tensor  # (modes, 2): mean and deviation of the log speed
    limits: (
        Tensor  # (modes, 2, 3): least and greatest detour, speed and distance seen, as the flow takes them
    )

    def __init__(self, settings: FlowSettings, modes: int, place_keys: np.ndarray) -> None:
        super().__init__()
        self.register_buffer("speed_scale", torch.ones(modes, 2))
        self.register_buffer("limits", torch.zeros(modes, 2, 3))
        self.places = PlaceFeatures(place_keys, settings)
        self.field = VelocityField(
            2, settings.numbers + 2, modes, settings.places, settings.width // 2, DEPTH
        )

    def fit_scales(self, conditions: Conditions, length: np.ndarray) -> None:
        """Before training: each mode's usual speed, and the range in which the flow is trusted."""
        logs = np.c_[_log_detour_and_speed(conditions, length), log_distance(conditions)]
        for mode in np.unique(conditions.mode):
            seen = logs[conditions.mode == mode]
            mean, deviation = seen[:, 1].mean(), seen[:, 1].std() + 0.01
            seen[:, 1] = (seen[:, 1] - mean) / deviation
            self.speed_scale[mode] = torch.tensor([mean, deviation])
            self.limits[mode] = torch.tensor(np.quantile(seen, [0.0005, 0.9995], axis=0))

    def examples(self, conditions: Conditions, paths: Paths) -> list[Tensor]:
        """The (trips, 2) targets of real trips, and then their Features."""
        features = Features.of(conditions, self.places)
        targets = tensor_on(self.limits.device, _log_detour_and_speed(conditions, paths.length))
        mean, deviation = self.speed_scale[features.mode].unbind(1)
        targets[:, 1] = (targets[:, 1] - mean) / deviation
        return [targets, *features]

    def forward(self, examples: list[Tensor], generator: torch.Generator) -> Tensor:
        """The loss of each example."""
        features = Features(*examples[1:])
        return self.loss(examples[0], features, self.places(features.cells, features.blend), generator)

    def loss(self, targets: Tensor, features: Features, places: Tensor, generator: torch.Generator) -> Tensor:
        given = torch.rand(len(targets), 1, generator=generator, device=targets.device) < DURATION_GIVEN
        encoded = self.field.encode(features, features.duration * given, places)
        return matching_loss(self.field.given(encoded), targets, generator)

    def clamped(self, features: Features) -> Features:
        """With distances within those that training saw, since a net extrapolates badly."""
        least, greatest = self.limits[features.mode, :, 2].unbind(1)
        distance = features.numbers[:, :1].clamp(least[:, None], greatest[:, None])
        return features._replace(numbers=torch.cat([distance, features.numbers[:, 1:]], dim=1))

    def solve(self, noise: Tensor, features: Features, places: Tensor, steps: int) -> Tensor:
        """From (trips, 2) noise to the flow's two numbers."""
        velocity = self.field.given(self.field.encode(features, features.duration, places))
        # A few Euler steps would narrow the distribution enough to show in lengths.
        drawn = midpoint(velocity, noise, steps // 2 + 1)
        return drawn.clamp(*self.limits[features.mode, :, :2].unbind(1))

    def decode(self, drawn: np.ndarray, conditions: Conditions) -> tuple[np.ndarray, np.ndarray]:
        """The flow's two numbers as metres and m/s."""
        distance = conditions.distance
        length = distance + np.maximum(np.exp(drawn[:, 0] - 2) - LEAST_DETOUR, 0) * (distance + LOOP_METRES)
        mean, deviation = self.speed_scale.cpu().numpy()[conditions.mode].T
        # A given duration limits the detour, at the greatest mean speed seen.
        _, fastest, farthest = self.limits.cpu().numpy()[conditions.mode, 1].T
        fastest = np.exp(fastest * deviation + mean)
        # A round trip has nothing but its duration to go by, and the data may hold none like it.
        length = np.fmax(length, np.exp(mean) * conditions.duration * (distance < LOOP_METRES))
        length = np.maximum(np.fmin(length, fastest * conditions.duration), distance)
        # Beyond the data's distances, more of the way is on fast roads and lines.
        gain = SPEED_GAIN * np.maximum(log_distance(conditions) - farthest, 0)
        return length, np.exp(drawn[:, 1] * deviation + mean + np.minimum(gain, np.log(MOST_GAIN)))

    @torch.inference_mode()
    def sample(
        self, conditions: Conditions, random: np.random.Generator, steps: int = 10
    ) -> tuple[np.ndarray, np.ndarray]:
        """Metres and m/s."""
        features = self.clamped(Features.of(conditions, self.places))
        noise = tensor_on(self.limits.device, random.standard_normal((len(conditions), 2)))
        drawn = self.solve(noise, features, self.places(features.cells, features.blend), steps)
        return self.decode(drawn.double().cpu().numpy(), conditions)


def _log_detour_and_speed(conditions: Conditions, length: np.ndarray) -> np.ndarray:
    distance = conditions.distance
    length = np.maximum(length, distance)
    detour = (length - distance) / (distance + LOOP_METRES)
    return np.c_[np.log(detour + LEAST_DETOUR) + 2, np.log((length + 1) / conditions.duration)]
