"""A trained research generator, and drawing trips from it."""

from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from ..data.trips import Trips
from ..geo import grid
from ..geo.paths import Paths
from ..harmonize import reconstruct
from ..model.conditions import Conditions
from ..model.demand import Demand
from ..model.demand.endpoints import EndpointDistribution
from ..model.device import best_device, tensor_on
from ..model.flow import FlowSettings, LengthSpeedFlow
from ..model.flow.settings import FEWER_FEATURES
from ..model.recipe import SamplingOptions, Tracks, mean_losses, part_of
from ..model.storage import Arrays
from ..runtime.ragged import offsets_of, row_of
from .generator import Generator
from .settings import ResearchSettings
from .space import Space

BATCH = 1024  # trips drawn at once
STEPS = 10
LENGTH_SPEED = FlowSettings(width=256, **FEWER_FEATURES)


@dataclass(frozen=True, eq=False)
class ResearchRecipe:
    space: Space
    generator: Generator
    length_speed: LengthSpeedFlow  # draws a length, and a duration where the request has none
    demand: Demand  # draws a mode, a departure or a point in a zone where the request has none
    intervals: np.ndarray  # each mode's median seconds between fixes
    atlas = links = None

    SETTINGS: ClassVar = {name: type(value) for name, value in asdict(ResearchSettings()).items()}

    @staticmethod
    def check_settings(settings: dict[str, Any]) -> None:
        ResearchSettings(**settings)

    @property
    def bounds(self) -> list[float]:
        return grid.bounds_of(self.demand.end_keys)

    @cached_property
    def endpoints(self) -> EndpointDistribution:
        demand = self.demand
        return EndpointDistribution.of(demand.end_keys, demand.end_weights, 2 * len(self.intervals))

    def draw(self, conditions: Conditions, sampling: SamplingOptions, random: np.random.Generator) -> Tracks:
        length, speed = self.length_speed.sample(conditions, random)
        duration = np.round(length / speed).clip(1)
        conditions = replace(
            conditions, duration=np.where(np.isnan(conditions.duration), duration, conditions.duration)
        )
        noise = random.standard_normal((len(conditions), *self.generator.objective.noise_shape))
        columns = tensors(noise, *self.space.describe(conditions, length))
        guidance = 1.0 if sampling.guidance is None else sampling.guidance
        batches = [
            self.generator.sample(first, rest, sampling.steps or STEPS, guidance)
            for first, *rest in zip(*(column.split(BATCH) for column in columns), strict=True)
        ]
        data, places = (torch.cat(parts).double().cpu().numpy() for parts in zip(*batches, strict=True))
        if self.space.settings.ends != "given":
            conditions = self.space.moved(conditions, places)
        interval = np.broadcast_to(sampling.interval or self.intervals[conditions.mode], len(conditions))
        return _at_even_speed(self.space.decode(data, conditions, length), conditions.duration, interval)

    def losses(self, trips: Trips, modes: list[str], draws: int) -> np.ndarray:
        space, conditions, paths = self.space, Conditions.of(trips, modes), Paths.of(trips)
        targets = space.encode(paths, conditions, paths.length), space.places_in_zones(conditions)
        return mean_losses(
            self.generator, tensors(*targets, *space.describe(conditions, paths.length)), draws
        )

    @property
    def settings(self) -> dict[str, Any]:
        return asdict(self.space.settings)

    def arrays(self) -> Arrays:
        nets = torch.nn.ModuleDict({"generator": self.generator, "length_speed": self.length_speed})
        return {
            **{name: value.cpu().numpy() for name, value in nets.state_dict().items()},
            **{f"demand.{field.name}": getattr(self.demand, field.name) for field in fields(self.demand)},
            "place_keys": self.length_speed.places.keys,
            "zone_keys": self.space.zone_keys,
            "extent": self.space.extent,
            "intervals": self.intervals,
        }

    @staticmethod
    def restore(settings: dict[str, Any], arrays: Arrays) -> "ResearchRecipe":
        space = Space(ResearchSettings(**settings), arrays["zone_keys"], arrays["extent"])
        modes = len(arrays["intervals"])
        generator = Generator(space.settings, len(space.zone_keys), modes)
        length_speed = LengthSpeedFlow(LENGTH_SPEED, modes, arrays["place_keys"])
        for name, module in {"generator": generator, "length_speed": length_speed}.items():
            module.load_state_dict({key: torch.tensor(array) for key, array in part_of(arrays, name).items()})
            module.to(best_device()).eval()
        demand = Demand(**part_of(arrays, "demand"))
        return ResearchRecipe(space, generator, length_speed, demand, arrays["intervals"])


def tensors(*arrays: np.ndarray) -> list[Tensor]:
    return [tensor_on(best_device(), array) for array in arrays]


def _at_even_speed(paths: Paths, duration: np.ndarray, interval: np.ndarray) -> Tracks:
    """The paper's reconstruction to a travel time: a fix every interval, and one on arrival."""
    offsets = offsets_of(np.ceil(duration / interval - 1e-3).clip(1).astype(int) + 1)
    trip = row_of(offsets)
    seconds = (np.arange(offsets[-1]) - offsets[trip]) * interval[trip].astype(float)
    seconds[offsets[1:] - 1] = duration
    return Tracks(reconstruct(paths, seconds / duration[trip], offsets), seconds, np.zeros(len(paths)))
