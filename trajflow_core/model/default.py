"""The default recipe: a flow draws each curve, the atlas or a network puts it on streets, and the
speed model times it.
"""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch

from ..data.trips import Trips
from ..errors import TrajFlowError
from ..geo import grid
from ..geo.paths import Paths
from ..harmonize import reconstruct
from ..network.routes import Routes
from ..network.search import OFF
from ..runtime.parallel import locked_property
from .atlas.atlas import Atlas
from .atlas.routing import AtlasRouter
from .conditions import Conditions
from .demand import Demand
from .demand.endpoints import EndpointDistribution
from .device import best_device
from .flow import Curves, Flow, FlowSettings
from .links import LinkModel
from .recipe import SamplingOptions, Tracks, mean_losses, part_of
from .speed import SpeedModel, with_gps_noise
from .storage import Arrays

GUIDANCE = 2.0  # classifier-free
MAX_WIDTH = 4096  # of the flow's layers
NETWORK_CORRIDORS = (0.08, 0.64), (0.2, 0.45)  # widths on the atlas, and those that go with them on a network
DURATION_LEEWAY = 1.8  # by which a drawn duration may differ from that at the links' usual speeds


@dataclass(frozen=True, eq=False)
class DefaultRecipe:
    atlas: Atlas
    demand: Demand
    speed: SpeedModel
    flow: Flow
    corridor_width: float  # see AtlasRouter.follow
    links: LinkModel | None  # if it was trained on a network
    # Ablations: the flow's curves as they are, and the atlas along straight lines.
    use_atlas: bool = True
    use_flow: bool = True

    SETTINGS: ClassVar = {"atlas": bool, "flow": bool, "width": int, "steps": int, "any_size": bool}

    @staticmethod
    def check_settings(settings: dict[str, Any]) -> None:
        if not 8 <= (width := settings.get("width", 8)) <= MAX_WIDTH:
            raise TrajFlowError(f"The setting width must be from 8 to {MAX_WIDTH}, not {width}.")
        if (steps := settings.get("steps", 1)) < 1:
            raise TrajFlowError(f"The setting steps must be at least 1, not {steps}.")

    @property
    def bounds(self) -> list[float]:
        return grid.bounds_of(self.atlas.keys if len(self.atlas.keys) else self.demand.end_keys)

    @locked_property
    def router(self) -> AtlasRouter:
        return AtlasRouter(self.atlas)

    @cached_property
    def endpoints(self) -> EndpointDistribution:
        return EndpointDistribution.on_atlas(
            self.demand.end_keys, self.demand.end_weights, 2 * len(self.speed.logits), self.atlas
        )

    def draw(self, conditions: Conditions, sampling: SamplingOptions, random: np.random.Generator) -> Tracks:
        curves = self.curves(conditions, sampling, random)
        routes, on_atlas = self.routes(curves, conditions, random, self.links)
        duration, link_speeds = curves.length / curves.speed, np.zeros(len(routes.link), np.float32)
        drives = np.zeros(len(conditions), bool)
        if self.links:
            link_speeds = self.links.speeds_along(routes, conditions.mode, conditions.hour)
            usual = routes.total(
                routes.metres / np.where(link_speeds, link_speeds, curves.speed[routes.trip])
            )
            drives = self.links.keeps_to_roads[conditions.mode] & (routes.share(link_speeds > 0) > 0.5)
            likely = duration.clip(usual / DURATION_LEEWAY, usual * DURATION_LEEWAY)
            duration = np.where(drives, likely, duration)
        duration = np.where(
            np.isnan(conditions.duration), np.maximum(duration.round(), 1), conditions.duration
        )
        conditions = replace(conditions, duration=duration)
        seconds, offsets = self.speed.fix_times(conditions.mode, duration, sampling.interval, random)
        progress = self.speed.progress(
            routes.paths, conditions, seconds, offsets, link_speeds, self.atlas, random
        )
        fixes = with_gps_noise(
            reconstruct(routes.paths, progress, offsets), seconds, curves.length, drives, random
        )
        return Tracks(
            fixes, seconds, on_atlas, routes.links(progress, seconds, offsets) if self.links else None
        )

    def routes(
        self, curves: Curves, conditions: Conditions, random: np.random.Generator, links: LinkModel | None
    ) -> tuple[Routes, np.ndarray]:
        """Routes near the curves, and the share of each that is on the network or the atlas."""
        guides, on_atlas, mode = Paths.through(curves.keypoints), np.zeros(len(conditions)), conditions.mode
        if self.use_atlas:
            guides, on_atlas = self.router.follow(curves.keypoints, mode, self.corridor_width)
        if not links:
            return Routes.off_network(guides), on_atlas
        corridor = float(np.interp(self.corridor_width, *NETWORK_CORRIDORS))
        routes = links.route(
            guides, self.router.knows(guides, mode), curves.keypoints, mode, corridor, random
        )
        return routes, routes.share((routes.link != OFF) | self.router.knows(routes.paths, mode))

    def curves(
        self,
        conditions: Conditions,
        sampling: SamplingOptions,
        random: np.random.Generator,
        traced: bool = False,
    ) -> Curves:
        guidance = GUIDANCE if sampling.guidance is None else sampling.guidance
        curves = self.flow.sample(conditions, random, sampling.steps, guidance, traced)
        return curves if self.use_flow else curves._replace(keypoints=curves.keypoints[..., [0, -1]])

    def losses(self, trips: Trips, modes: list[str], draws: int) -> np.ndarray:
        return mean_losses(self.flow, self.flow.examples(Conditions.of(trips, modes), Paths.of(trips)), draws)

    @property
    def intervals(self) -> np.ndarray:
        return self.speed.intervals.mean(axis=1)

    @property
    def settings(self) -> dict[str, Any]:
        return {
            "architecture": asdict(self.flow.settings),
            "corridor_width": self.corridor_width,
            "atlas": self.use_atlas,
            "flow": self.use_flow,
        }

    def arrays(self) -> Arrays:
        tables = {"atlas": self.atlas.pack(), "demand": vars(self.demand), "speed": vars(self.speed)}
        tables["links"] = self.links.pack() if self.links else {}
        arrays = {f"{part}.{name}": array for part, table in tables.items() for name, array in table.items()}
        # Half precision halves a model's size.
        weights = {
            f"flow.{name}": value.half().cpu().numpy() for name, value in self.flow.state_dict().items()
        }
        return arrays | weights | {"place_keys": self.flow.length_speed.places.keys}

    @staticmethod
    def restore(settings: dict[str, Any], arrays: Arrays) -> "DefaultRecipe":
        speed = SpeedModel(**part_of(arrays, "speed"))
        flow = Flow(FlowSettings(**settings["architecture"]), len(speed.logits), arrays["place_keys"])
        flow.load_state_dict({name: torch.tensor(array) for name, array in part_of(arrays, "flow").items()})
        return DefaultRecipe(
            Atlas.unpack(part_of(arrays, "atlas")),
            Demand(**part_of(arrays, "demand")),
            speed,
            flow.to(best_device()).eval(),
            settings["corridor_width"],
            LinkModel.unpack(links) if (links := part_of(arrays, "links")) else None,
            settings["atlas"],
            settings["flow"],
        )
