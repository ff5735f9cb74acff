"""The default recipe: a flow draws each curve, the atlas or a network puts it on streets, and the
speed model times it.
"""

import json
from dataclasses import asdict, dataclass, field, replace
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
from .atlas.routing import FEWER_STATIONS, NO_FACTORS, STATIONS, WIDEST_CORRIDOR, AtlasRouter, CellFactors
from .conditions import Conditions
from .demand import Demand
from .demand.endpoints import EndpointDistribution
from .device import best_device
from .flow import Curves, Flow, FlowSettings, Steering
from .flow.features import LOOP_METRES
from .links import LinkModel
from .recipe import SamplingOptions, Tracks, mean_losses, part_of
from .speed import SpeedModel, with_gps_noise
from .storage import Arrays

MAX_WIDTH = 4096  # of the flow's layers
LEAST_STRAIGHTNESS = 0.2  # of a loop, in place of the distance between its ends over its length
DURATION_LEEWAY = 1.8  # by which a drawn duration may differ from that at the links' usual speeds


@dataclass(frozen=True, eq=False)
class DefaultRecipe:
    atlas: Atlas
    demand: Demand
    speed: SpeedModel
    flow: Flow
    links: LinkModel | None  # if it was trained on a network
    # Training chooses these.
    steering: Steering = field(default_factory=Steering)
    corridor_width: float = 0.32  # of a straight curve; see AtlasRouter.follow
    long_narrowing: float = 1.0  # the most by which a long trip's is narrower
    mirrored: bool = False  # see AtlasRouter.cheapest_images
    cell_factors: CellFactors = NO_FACTORS
    # Ablations: the flow's curves as they are, and the atlas along straight lines.
    use_atlas: bool = True
    use_flow: bool = True

    SETTINGS: ClassVar = {
        "atlas": bool,
        "flow": bool,
        "tuning": bool,
        "width": int,
        "steps": int,
        "any_size": bool,
    }

    @staticmethod
    def check_settings(settings: dict[str, Any]) -> None:
        if not 8 <= (width := settings.get("width", 8)) <= MAX_WIDTH:
            raise TrajFlowError(f"The setting width must be from 8 to {MAX_WIDTH}, not {width}.")
        if (steps := settings.get("steps", 1)) < 1:
            raise TrajFlowError(f"The setting steps must be at least 1, not {steps}.")

    def ablated(self, settings: dict[str, Any]) -> "DefaultRecipe":
        return replace(self, use_atlas=settings.get("atlas", True), use_flow=settings.get("flow", True))

    def changed(self, **changes: Any) -> "DefaultRecipe":
        """As `replace`, for fields but the atlas and the demand. It keeps the indexes that still hold."""
        kept = {"endpoints"} if "cell_factors" in changes else {"endpoints", "router"}
        recipe = replace(self, **changes)
        vars(recipe).update({name: vars(self)[name] for name in kept & vars(self).keys()})
        return recipe

    @property
    def bounds(self) -> list[float]:
        """Round the ends too, which may lie outside a noisy atlas."""
        keys = np.r_[self.atlas.keys, self.demand.end_keys]
        codes, levels, _ = grid.parts_of(keys)
        return grid.bounds_of(np.unique(grid.key_of(codes, levels.max(), 0)))

    @locked_property
    def router(self) -> AtlasRouter:
        return AtlasRouter(self.atlas, self.cell_factors)

    @cached_property
    def endpoints(self) -> EndpointDistribution:
        return EndpointDistribution.on_atlas(
            self.demand.end_keys, self.demand.end_weights, 2 * len(self.speed.logits), self.atlas
        )

    @cached_property
    def usual_distance(self) -> np.ndarray:
        return self.demand.usual_distance(len(self.intervals))

    def draw(self, conditions: Conditions, sampling: SamplingOptions, random: np.random.Generator) -> Tracks:
        return self.tracks(self.curves(conditions, sampling, random), conditions, sampling.interval, random)

    def tracks(
        self, curves: Curves, conditions: Conditions, interval: float | None, random: np.random.Generator
    ) -> Tracks:
        """Route and time some curves."""
        routes, on_atlas = self.routes(curves, conditions, random, self.links)
        speed = np.minimum(curves.speed, self.speed.top_speed[conditions.mode])
        duration, link_speeds = curves.length / speed, np.zeros(len(routes.link), np.float32)
        drives = np.zeros(len(conditions), bool)
        if self.links:
            link_speeds = self.links.speeds_along(routes, conditions.mode, conditions.hour)
            usual = routes.total(routes.metres / np.where(link_speeds, link_speeds, speed[routes.trip]))
            drives = self.links.keeps_to_roads[conditions.mode] & (routes.share(link_speeds > 0) > 0.5)
            likely = duration.clip(usual / DURATION_LEEWAY, usual * DURATION_LEEWAY)
            duration = np.where(drives, likely, duration)
        duration = np.where(
            np.isnan(conditions.duration), np.maximum(duration.round(), 1), conditions.duration
        )
        conditions = replace(conditions, duration=duration)
        seconds, offsets = self.speed.fix_times(conditions.mode, duration, interval, random)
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
        keypoints, mode = curves.keypoints, conditions.mode
        guides, on_atlas = Paths.through(keypoints), np.zeros(len(conditions))
        # The more a curve winds, the closer it is followed, or its route would cut the detour short.
        straightness = (conditions.distance + LOOP_METRES) / (guides.length + LOOP_METRES)
        narrowing = straightness.clip(LEAST_STRAIGHTNESS, 1) ** 2
        # A long trip's corridor is narrower too, or it would take in every main road, and costs would choose.
        longer = np.abs(conditions.destination - conditions.origin) / self.usual_distance[mode]
        width = self.corridor_width / np.sqrt(longer).clip(1, self.long_narrowing if self.use_flow else 1)
        if self.use_atlas:
            if self.mirrored and self.use_flow:
                keypoints = self.router.cheapest_images(keypoints, mode, width * narrowing)
            stations = FEWER_STATIONS if self.mirrored else STATIONS
            guides, on_atlas = self.router.follow(keypoints, mode, width * narrowing, stations)
        if not links:
            return Routes.off_network(guides), on_atlas
        # The search on a network keeps loops by itself, so it is narrowed less.
        corridor = np.minimum(width, WIDEST_CORRIDOR * narrowing)
        routes = links.route(guides, self.router.knows(guides, mode), keypoints, mode, corridor, random)
        return routes, routes.share((routes.link != OFF) | self.router.knows(routes.paths, mode))

    def curves(
        self,
        conditions: Conditions,
        sampling: SamplingOptions,
        random: np.random.Generator,
        traced: bool = False,
    ) -> Curves:
        guidance = self.steering.guidance if sampling.guidance is None else sampling.guidance
        steering = self.steering._replace(guidance=guidance, steps=sampling.steps or self.steering.steps)
        curves = self.flow.sample(conditions, random, steering, traced)
        return curves if self.use_flow else curves._replace(keypoints=curves.keypoints[..., [0, -1]])

    def losses(self, trips: Trips, modes: list[str], draws: int) -> np.ndarray:
        return mean_losses(self.flow, self.flow.examples(Conditions.of(trips, modes), Paths.of(trips)), draws)

    @property
    def intervals(self) -> np.ndarray:
        return self.speed.intervals.mean(axis=1)

    @property
    def settings(self) -> dict[str, Any]:
        return {
            "architecture": json.loads(json.dumps(asdict(self.flow.settings))),  # as it is stored
            "steering": self.steering._asdict() | {"stretch": list(self.steering.stretch)},
            "corridor_width": self.corridor_width,
            "long_narrowing": self.long_narrowing,
            "mirrored": self.mirrored,
            "atlas": self.use_atlas,
            "flow": self.use_flow,
        }

    def arrays(self) -> Arrays:
        tables = {"atlas": self.atlas.pack(), "demand": vars(self.demand), "speed": vars(self.speed)}
        tables["cell_factors"] = self.cell_factors._asdict() if len(self.cell_factors.keys) else {}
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
            LinkModel.unpack(links) if (links := part_of(arrays, "links")) else None,
            Steering(**settings["steering"]),
            settings["corridor_width"],
            settings["long_narrowing"],
            settings["mirrored"],
            CellFactors(**factors) if (factors := part_of(arrays, "cell_factors")) else NO_FACTORS,
            settings["atlas"],
            settings["flow"],
        )
