"""The default recipe: a flow draws each curve, the atlas puts it on streets, and the pace times it."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch

from ..data.trips import Trips
from ..errors import TrajFlowError
from ..harmonize import Paths, reconstruct
from ..runtime.parallel import locked_property
from ..training.flow import disguise_for, learn_flow, once_per_habit
from ..training.run import Run
from ..training.training_set import TrainingSet
from .atlas.atlas import Atlas
from .atlas.building import survey
from .atlas.routing import LONG_LEASH, AtlasRouter
from .atlas.visits import steps_of
from .conditions import Conditions
from .demand import Demand
from .demand.endpoints import EndpointDistribution
from .device import best_device
from .flow import Curves, Flow, FlowSettings
from .recipe import Sampling, Tracks, mean_losses, part_of
from .speed import SpeedModel, wander
from .storage import Arrays

GUIDANCE = 2.0
SHORT_LEASH, MANY_JOURNEYS = 0.08, 180_000  # the fewer journeys, the less the flow's curve is trusted


@dataclass(frozen=True, eq=False)
class DefaultRecipe:
    atlas: Atlas
    demand: Demand
    pace: SpeedModel
    flow: Flow
    leash: float  # see AtlasRouter.follow
    # Ablations: the flow's curves as they are, and the atlas along straight lines.
    use_atlas: bool = True
    use_flow: bool = True

    @staticmethod
    def learn(training_set: TrainingSet, run: Run, settings: dict[str, Any]) -> "DefaultRecipe":
        chosen: dict[str, Any] = {"atlas": True, "flow": True, "width": FlowSettings.width} | settings
        seen, weight = training_set.learned, once_per_habit(training_set)
        atlas, demand = _atlas_of(seen), training_set.demand()
        if not len(atlas.keys) or not len(demand.end_keys):
            raise TrajFlowError(
                f"No place in these trips is shared by {training_set.min_people} people, so there is nothing "
                "that a model may learn. Add more people's trips, "
                "or use --min-people 1 for a model that you keep to yourself."
            )
        pace = SpeedModel.learn(seen, weight[~training_set.held], atlas, np.random.default_rng(run.seed))
        network = FlowSettings(width=chosen["width"], disguise=disguise_for(weight.sum()))
        flow = learn_flow(training_set, weight, network, run, settings.get("steps"))
        leash = float(np.clip(SHORT_LEASH * np.sqrt(MANY_JOURNEYS / weight.sum()), SHORT_LEASH, LONG_LEASH))
        return DefaultRecipe(atlas, demand, pace, flow, round(leash, 3), chosen["atlas"], chosen["flow"])

    @locked_property
    def router(self) -> AtlasRouter:
        return AtlasRouter(self.atlas)

    @cached_property
    def spots(self) -> EndpointDistribution:
        return EndpointDistribution.of(
            self.demand.end_keys, self.demand.end_weights, 2 * len(self.pace.logits), self.atlas
        )

    def draw(self, journeys: Conditions, sampling: Sampling, random: np.random.Generator) -> Tracks:
        curves = self.curves(journeys, sampling, random)
        routes, on_atlas = Paths.through(curves.keypoints), np.zeros(len(journeys))
        if self.use_atlas:
            routes, on_atlas = self.router.follow(curves.keypoints, journeys.mode, self.leash)
        drawn = np.maximum(np.round(curves.length / curves.speed), 1)
        journeys = replace(journeys, duration=np.where(np.isnan(journeys.duration), drawn, journeys.duration))
        seconds, offsets = self.pace.clock(journeys.mode, journeys.duration, sampling.interval, random)
        progress = self.pace.progress(routes, journeys, seconds, offsets, self.atlas, random)
        return Tracks(
            wander(reconstruct(routes, progress, offsets), seconds, curves.length, random), seconds, on_atlas
        )

    def curves(
        self, journeys: Conditions, sampling: Sampling, random: np.random.Generator, traced: bool = False
    ) -> Curves:
        guidance = GUIDANCE if sampling.guidance is None else sampling.guidance
        curves = self.flow.sample(journeys, random, sampling.steps, guidance, traced)
        return curves if self.use_flow else curves._replace(keypoints=curves.keypoints[..., [0, -1]])

    def losses(self, trips: Trips, modes: list[str], draws: int) -> np.ndarray:
        return mean_losses(self.flow, self.flow.examples(Conditions.of(trips, modes), Paths.of(trips)), draws)

    @property
    def intervals(self) -> np.ndarray:
        return self.pace.intervals.mean(axis=1)

    @property
    def settings(self) -> dict[str, Any]:
        return {
            "network": asdict(self.flow.settings),
            "leash": self.leash,
            "atlas": self.use_atlas,
            "flow": self.use_flow,
        }

    def arrays(self) -> Arrays:
        tables = {"atlas": self.atlas.pack(), "demand": vars(self.demand), "pace": vars(self.pace)}
        arrays = {f"{part}.{name}": array for part, table in tables.items() for name, array in table.items()}
        # Half precision halves a model's size.
        weights = {
            f"flow.{name}": value.half().cpu().numpy() for name, value in self.flow.state_dict().items()
        }
        return arrays | weights | {"place_keys": self.flow.places.keys}

    @staticmethod
    def restore(settings: dict[str, Any], arrays: Arrays) -> "DefaultRecipe":
        pace = SpeedModel(**part_of(arrays, "pace"))
        flow = Flow(FlowSettings(**settings["network"]), len(pace.logits), arrays["place_keys"])
        flow.load_state_dict({name: torch.tensor(array) for name, array in part_of(arrays, "flow").items()})
        return DefaultRecipe(
            Atlas.unpack(part_of(arrays, "atlas")),
            Demand(**part_of(arrays, "demand")),
            pace,
            flow.to(best_device()).eval(),
            settings["leash"],
            settings["atlas"],
            settings["flow"],
        )


def _atlas_of(seen: TrainingSet) -> Atlas:
    batches = seen.dataset.batches_by(seen.person)
    steps = (steps_of(Paths.of(trips), trips.time, rows) for rows, trips in batches)
    return survey(steps, int(seen.dataset.sizes.sum()), seen.journeys.mode, seen.person, seen.min_people)
