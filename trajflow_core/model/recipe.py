"""What every recipe offers a model, so that nothing else knows a recipe by name."""

from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import torch

from ..data.trips import Trips
from ..geo.paths import Paths
from .atlas.atlas import Atlas
from .conditions import Conditions
from .demand import Demand
from .demand.endpoints import EndpointDistribution
from .links import LinkModel
from .storage import Arrays

LOSS_BATCH = 1024


class SamplingOptions(NamedTuple):
    steps: int | None = None  # these two are by default the recipe's own
    guidance: float | None = None
    interval: float | None = None


class Tracks(NamedTuple):
    """A batch of generated trips, without their labels and departures."""

    fixes: Paths
    seconds: np.ndarray  # from departure to each fix
    on_atlas: np.ndarray
    links: pa.ListArray | None = None  # see Trips


class Recipe(Protocol):
    """A trained generator. `recipes.Kind` says how one is learned."""

    @property
    def atlas(self) -> Atlas | None: ...

    @property
    def links(self) -> LinkModel | None: ...

    @property
    def bounds(self) -> list[float]:
        """See Card.bounds."""

    @property
    def demand(self) -> Demand: ...

    @property
    def endpoints(self) -> EndpointDistribution: ...

    @property
    def intervals(self) -> np.ndarray:
        """Each mode's usual seconds between fixes."""

    @property
    def settings(self) -> dict[str, Any]: ...

    def arrays(self) -> Arrays: ...

    @staticmethod
    def restore(settings: dict[str, Any], arrays: Arrays) -> "Recipe": ...

    @staticmethod
    def check_settings(settings: dict[str, Any]) -> None:
        """Refuse values out of range. The class's `SETTINGS` give each one's name and type."""

    def draw(
        self, conditions: Conditions, sampling: SamplingOptions, random: np.random.Generator
    ) -> Tracks: ...

    def losses(self, trips: Trips, modes: list[str], draws: int) -> np.ndarray: ...


@torch.no_grad()
def mean_losses(net: torch.nn.Module, examples: list[torch.Tensor], draws: int) -> np.ndarray:
    """Each example's training loss, averaged over draws of noise that are the same at every call."""
    generator = torch.Generator(examples[0].device).manual_seed(0)
    batches = zip(*(column.split(LOSS_BATCH) for column in examples), strict=True)
    means = [torch.stack([net(list(batch), generator) for _ in range(draws)]).mean(0) for batch in batches]
    return torch.cat(means).double().cpu().numpy()


def part_of(arrays: Arrays, part: str) -> Arrays:
    """The arrays that are named `part.something`, under the rest of their names."""
    prefix = f"{part}."
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
