"""The choices that make a research recipe. The defaults are the paper's, but for `ends` and `clip`."""

from collections.abc import Collection
from dataclasses import dataclass

from ..errors import TrajFlowError
from ..harmonize import HARMONIZERS
from ..harmonize.methods import POINTS
from .backbones import BACKBONES
from .objectives import OBJECTIVES

CHOICES: dict[str, Collection[str]] = {
    "backbone": BACKBONES,
    "objective": OBJECTIVES,
    "harmonizer": HARMONIZERS,
    "ends": ("given", "centres", "zones"),
    "schedule": ("plateau", "decay"),
}
RANGES = {
    "k": (3, POINTS),
    "width": (8, 512),
    "blocks": (1, 8),
    "zone_level": (0, 14),
    "od_weight": (0, 100),
    "smoothness": (0, 100),
    "support": (0, 100),
    "dropout": (0, 0.9),
    "rate": (1e-9, 0.1),
    "momentum": (0, 0.99),
    "clip": (0, 100),
    "batch": (2, 16384),
    "epochs": (1, 10**6),
}


@dataclass(frozen=True)
class ResearchSettings:
    backbone: str = "unet"
    objective: str = "flow"
    harmonizer: str = "rdp_k"
    k: int = 10
    od: bool = True  # per-trip normalisation and the OD head; without, trips are drawn in map coordinates
    ends: str = "given"  # or the generator sees only the "centres" of the ends' zones, or the "zones" as ids
    width: int = 128
    blocks: int = 2  # residual blocks a stage, or LSTM layers
    zone_level: int = 5  # see grid: cells of about 1 km
    od_weight: float = 1.0
    smoothness: float = 0.0
    support: float = 0.0
    dropout: float = 0.1  # of conditions, for guidance
    rate: float = 1e-4
    momentum: float = 0.9
    schedule: str = "plateau"
    clip: float = 1.0  # the greatest norm of a gradient, or 0 for no limit
    batch: int = 256  # in each process
    epochs: int = 500

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise TrajFlowError(f"The setting {name} must be one of {', '.join(choices)}, not {value!r}.")
        for name, (least, most) in RANGES.items():
            if not least <= (value := getattr(self, name)) <= most:
                raise TrajFlowError(f"The setting {name} must be from {least} to {most}, not {value}.")
        if self.width % 8:
            raise TrajFlowError(f"The setting width must be a multiple of 8, not {self.width}.")
