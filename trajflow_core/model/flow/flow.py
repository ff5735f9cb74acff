"""The generator of curves. One small flow draws a trip's length and speed, and a second its shape."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ...harmonize import Frame, Paths, rdp_keypoints
from ..conditions import Conditions
from ..device import fast_precision
from .matching import euler, guided, matching_loss, midpoint
from .places import FEATURES, PLACE_LEVELS, PlaceFeatures
from .velocity_field import Features, Field

NUMBERS = 10  # the eight of Flow.inputs, and either the duration's two or the totals
CONDITION_DROPOUT = 0.05
DURATION_GIVEN = 0.25  # share of training examples
SHORT = 50.0  # metres added to the gap between the ends, which a loop lacks
STRAIGHT = 0.003  # least detour that is told from none
# The shape's noise is cooled for a flow that knows its places well, and hardly for a disguised one.
TEMPERATURES = 0.72, 0.97
TOTALS_TEMPERATURE = 0.98
BATCH = 1024


@dataclass(frozen=True)
class FlowSettings:
    keypoints: int = 20
    width: int = 256
    depth: int = 4
    # From 0, and below 2: how much training blurs conditions, hides places and mirrors shapes. Few examples
    # need more, or each one's conditions become a fingerprint by which it is learned by heart.
    disguise: float = 0.0


class Inputs(NamedTuple):
    numbers: Tensor
    mode: Tensor
    hour: Tensor
    duration: Tensor  # (trips, 2): whether it is given, and its logarithm
    cells: Tensor  # see PlaceFeatures.surroundings
    blend: Tensor

    def conditions(self, places: Tensor, more: Tensor) -> Features:
        return Features(torch.cat([self.numbers, more], dim=1), self.mode, self.hour, places)


class Curves(NamedTuple):
    keypoints: np.ndarray  # (trips, K) from origin to destination
    length: np.ndarray  # metres, with the detail that keypoints miss
    speed: np.ndarray  # m/s


class Flow(nn.Module):
    speed_scale: Tensor  # (modes, 2): mean and deviation of the logarithm
    limits: Tensor  # (modes, 2, 3): least and greatest detour, speed and gap seen, as the flows take them

    def __init__(self, settings: FlowSettings, modes: int, place_keys: np.ndarray) -> None:
        super().__init__()
        self.settings = settings
        self.register_buffer("speed_scale", torch.ones(modes, 2))
        self.register_buffer("limits", torch.zeros(modes, 2, 3))
        self.places = PlaceFeatures(place_keys)
        places = 2 * len(PLACE_LEVELS) * FEATURES
        self.totals = Field(2, NUMBERS, modes, places, settings.width // 2, 2)
        self.shape = Field(
            2 * (settings.keypoints - 2), NUMBERS, modes, places, settings.width, settings.depth
        )

    def inputs(self, journeys: Conditions) -> Inputs:
        bearing, clock = np.angle(journeys.destination - journeys.origin), journeys.hour * (np.pi / 12)
        numbers = [_log_gap(journeys), journeys.hour >= 24]
        numbers += [wave(angle) for angle in (bearing, clock, 2 * clock) for wave in (np.cos, np.sin)]
        given = np.isfinite(journeys.duration)
        duration = np.c_[given, np.log(np.where(given, journeys.duration / 600, 1))]
        around = self.places.surroundings(np.c_[journeys.origin, journeys.destination])
        return Inputs(
            *map(
                self._tensor,
                (np.stack(numbers, 1), journeys.mode, journeys.hour.astype(int), duration, *around),
            )
        )

    def take_scales(self, journeys: Conditions, length: np.ndarray) -> None:
        """Before training: each mode's usual speed, and the range that it is trusted in."""
        totals = np.c_[_totals(journeys, length), _log_gap(journeys)]
        for mode in np.unique(journeys.mode):
            seen = totals[journeys.mode == mode]
            mean, deviation = seen[:, 1].mean(), seen[:, 1].std() + 0.01
            seen[:, 1] = (seen[:, 1] - mean) / deviation
            self.speed_scale[mode] = torch.tensor([mean, deviation])
            self.limits[mode] = self._tensor(np.quantile(seen, [0.0005, 0.9995], axis=0))

    def examples(self, journeys: Conditions, paths: Paths) -> list[Tensor]:
        """Totals, shapes and inputs of real trips."""
        length = np.maximum(paths.length, journeys.gap)
        totals, inputs = self._tensor(_totals(journeys, length)), self.inputs(journeys)
        mean, deviation = self.speed_scale[inputs.mode].unbind(1)
        totals[:, 1] = (totals[:, 1] - mean) / deviation
        keypoints = rdp_keypoints(paths, self.settings.keypoints)
        shape = Frame(keypoints[:, 0], keypoints[:, -1], length).shape_of(keypoints)
        return [totals, self._tensor(shape), *inputs]

    def forward(self, examples: list[Tensor], generator: torch.Generator) -> Tensor:
        """The loss of each example."""
        totals, shape, inputs = examples[0], examples[1], Inputs(*examples[2:])
        disguise = self.settings.disguise if self.training else 0.0

        def chance(*size: int) -> Tensor:
            return torch.rand(len(totals), *size, generator=generator, device=totals.device)

        inputs = inputs._replace(numbers=inputs.numbers + 0.7 * disguise * (chance(NUMBERS - 2) - 0.5))
        nowhere = chance(1, 1) < disguise / 2
        mirrored = nowhere & (chance(1, 1) < 0.5)
        shape = torch.where(mirrored, shape * shape.new_tensor([1, -1]), shape).flatten(1)
        shown = ~nowhere & (chance(inputs.cells.shape[1], 1) >= disguise / 2)
        places = self.places(inputs.cells, inputs.blend * shown / (1 - disguise / 2))

        for_totals = self.totals.encode(
            inputs.conditions(places, inputs.duration * (chance(1) < DURATION_GIVEN))
        )
        for_shape = self.shape.encode(inputs.conditions(places, totals))
        for_shape = torch.where(chance(1) < CONDITION_DROPOUT, self.shape.no_conditions, for_shape)
        loss = matching_loss(self.shape.given(for_shape), shape, generator)
        return loss + 0.25 * matching_loss(self.totals.given(for_totals), totals, generator)

    @torch.inference_mode()
    def sample(
        self,
        journeys: Conditions,
        random: np.random.Generator,
        steps: int,
        guidance: float,
        traced: bool = False,
    ) -> Curves:
        """If `traced`, the keypoints have a first axis of `steps + 1` states, from noise to the curve."""
        noise = self._tensor(
            random.standard_normal((len(journeys), 2 * self.settings.keypoints - 2), np.float32)
        )
        batches = zip(*(column.split(BATCH) for column in (noise, *self.inputs(journeys))), strict=True)
        with fast_precision(noise.device):
            drawn = [self._draw(first, Inputs(*rest), steps, guidance, traced) for first, *rest in batches]
        totals, shapes = (torch.cat(parts).double().cpu().numpy() for parts in zip(*drawn, strict=True))
        gap = journeys.gap
        length = gap + np.maximum(np.exp(totals[:, 0] - 2) - STRAIGHT, 0) * (gap + SHORT)
        mean, deviation = self.speed_scale.cpu().numpy()[journeys.mode].T
        # No detour that a given duration leaves no time for, at the greatest mean speed seen.
        fastest = np.exp(self.limits.cpu().numpy()[journeys.mode, 1, 1] * deviation + mean)
        length = np.maximum(np.fmin(length, fastest * journeys.duration), gap)
        frame = Frame(journeys.origin, journeys.destination, length)
        states = [frame.keypoints_of(shape.reshape(len(gap), -1, 2)) for shape in shapes.swapaxes(0, 1)]
        return Curves(
            np.stack(states) if traced else states[0], length, np.exp(totals[:, 1] * deviation + mean)
        )

    def _draw(
        self, noise: Tensor, inputs: Inputs, steps: int, guidance: float, traced: bool
    ) -> tuple[Tensor, Tensor]:
        least, greatest = self.limits[inputs.mode].unbind(1)
        inputs.numbers[:, 0].clamp_(least[:, 2], greatest[:, 2])  # a network extrapolates badly
        places = self.places(inputs.cells, inputs.blend)
        velocity = self.totals.given(self.totals.encode(inputs.conditions(places, inputs.duration)))
        # A few of Euler's steps would narrow the distribution enough to show in lengths.
        totals = midpoint(velocity, TOTALS_TEMPERATURE * noise[:, :2], (steps + 1) // 2)
        totals = totals.clamp(least[:, :2], greatest[:, :2])
        velocity = self.shape.given(self.shape.encode(inputs.conditions(places, totals)))
        if guidance != 1:
            free = self.shape.given(self.shape.no_conditions)
            velocity = guided(velocity, free, guidance, every=2 if steps >= 10 else 1)
        states: list[Tensor] = []
        temperature = float(np.interp(self.settings.disguise, [0, 1], TEMPERATURES))
        shape = euler(velocity, temperature * noise[:, 2:], steps, states if traced else None)
        return totals, torch.stack([*states, shape], dim=1)

    def _tensor(self, array: np.ndarray) -> Tensor:
        dtype = torch.float32 if array.dtype.kind == "f" else torch.int64
        return torch.tensor(array, dtype=dtype, device=self.limits.device)


def _totals(journeys: Conditions, length: np.ndarray) -> np.ndarray:
    """(trips, 2) logarithms of the detour and of the speed."""
    gap = journeys.gap
    length = np.maximum(length, gap)
    return np.c_[
        np.log((length - gap) / (gap + SHORT) + STRAIGHT) + 2, np.log((length + 1) / journeys.duration)
    ]


def _log_gap(journeys: Conditions) -> np.ndarray:
    return np.log((journeys.gap + SHORT) / 2000)
