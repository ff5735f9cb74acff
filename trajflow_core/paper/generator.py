"""A research generator: Wide & Deep conditions, the OD head, and an objective over a backbone."""

import torch
from torch import Tensor, nn

from ..model.flow.matching import guided
from .backbones import BACKBONES
from .objectives import OBJECTIVES
from .settings import ResearchSettings
from .space import DEPARTURE_BINS, NUMBERS


class WideAndDeep(nn.Module):
    """The paper's equation 3: a linear map of the numbers, plus two layers over embedded categories."""

    def __init__(self, zones: int, modes: int, width: int) -> None:
        super().__init__()
        self.wide = nn.Linear(NUMBERS, width)
        self.departure, self.origin, self.destination, self.mode = (
            nn.Embedding(size, width) for size in (DEPARTURE_BINS, zones + 1, zones + 1, modes)
        )
        for table in (self.departure, self.origin, self.destination):
            nn.init.zeros_(table.weight)  # so that a bin or zone that training never saw says nothing
        self.deep = nn.Sequential(nn.Linear(4 * width, 4 * width), nn.SiLU(), nn.Linear(4 * width, width))
        self.norm = nn.LayerNorm(width)

    def forward(self, numbers: Tensor, departure: Tensor, zones: Tensor, mode: Tensor) -> Tensor:
        ends = self.origin(zones[:, 0]), self.destination(zones[:, 1])
        categories = torch.cat([self.departure(departure), *ends, self.mode(mode)], dim=1)
        return self.norm(self.wide(numbers) + self.deep(categories))


class Generator(nn.Module):
    mean: Tensor  # of the conditions' numbers
    deviation: Tensor
    bound: Tensor  # of the training data, either side of zero

    def __init__(self, settings: ResearchSettings, zones: int, modes: int) -> None:
        super().__init__()
        self.settings, width = settings, settings.width
        self.register_buffer("mean", torch.zeros(NUMBERS))
        self.register_buffer("deviation", torch.ones(NUMBERS))
        self.register_buffer("bound", torch.ones(1))
        self.conditions = WideAndDeep(zones, modes, width)
        self.no_conditions = nn.Parameter(torch.zeros(1, width))
        self.od_head = (
            nn.Sequential(nn.Linear(width, width), nn.SiLU(), nn.Linear(width, 4)) if settings.od else None
        )

        def build(inputs: int, outputs: int) -> nn.Module:
            return BACKBONES[settings.backbone](inputs, outputs, settings.k, width, settings.blocks)

        self.objective = OBJECTIVES[settings.objective](build, settings.k)

    def fit_scales(self, data: Tensor, numbers: Tensor) -> None:
        self.mean[:], self.deviation[:] = numbers.mean(dim=0), numbers.std(dim=0, correction=0) + 0.05
        self.bound[:] = data.abs().max()

    def encode(self, numbers: Tensor, *categories: Tensor) -> Tensor:
        return self.conditions((numbers - self.mean) / self.deviation, *categories)

    def forward(self, examples: list[Tensor], generator: torch.Generator) -> Tensor:
        """The loss of each example: its data, its ends' places in their zones, then its conditions."""
        data, places, *conditions = examples
        settings, encoded = self.settings, self.encode(*conditions)
        dropped = torch.rand(len(data), 1, generator=generator, device=data.device) < settings.dropout
        shown = torch.where(dropped & self.training, self.no_conditions, encoded)
        loss, guess = self.objective.loss(data, shown, generator)
        if self.od_head is not None:
            loss = loss + settings.od_weight * (self.od_head(encoded) - places).square().mean(dim=1)
        if settings.smoothness:
            loss = loss + settings.smoothness * guess.diff(n=2, dim=1).square().mean(dim=(1, 2))
        if settings.support:
            loss = loss + settings.support * (guess.abs() - self.bound).relu().square().mean(dim=(1, 2))
        return loss

    @torch.no_grad()
    def sample(self, noise: Tensor, conditions: list[Tensor], steps: int, guidance: float) -> list[Tensor]:
        """Data, and the ends' places in their zones: the centres, if there is no OD head."""
        encoded = self.encode(*conditions)
        net = self.objective.given(encoded)
        if guidance != 1:
            net = guided(net, self.objective.given(self.no_conditions), guidance)
        places = noise.new_zeros(len(noise), 4) if self.od_head is None else self.od_head(encoded)
        return [self.objective.solve(net, noise, steps, self.bound), places.clamp(-0.5, 0.5)]
