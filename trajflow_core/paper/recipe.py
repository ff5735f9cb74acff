"""Training a research generator, and drawing trips from it."""

from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from ..data.trips import Trips
from ..harmonize import Paths, reconstruct
from ..model.atlas.atlas import HEADINGS, Atlas
from ..model.conditions import Conditions
from ..model.demand import Demand
from ..model.demand.endpoints import EndpointDistribution
from ..model.device import best_device
from ..model.flow import Flow
from ..model.recipe import Sampling, Tracks, mean_losses, part_of
from ..model.storage import Arrays
from ..runtime.ragged import offsets_of, row_of
from ..training.examples import Examples
from ..training.loop import Schedule, fit
from ..training.run import Run
from ..training.training_set import TrainingSet
from .generator import Network
from .settings import ResearchSettings
from .space import Space
from .totals import learn_totals, new_totals

PATIENCE = 5000  # steps
CHECKED = 1024  # held-out draws: far fewer than for the default's small network
BATCH = 1024  # trips drawn at once
NO_ATLAS = Atlas(np.zeros(0, np.int64), np.zeros((0, HEADINGS), np.float16), np.zeros(0, np.float16))


@dataclass(frozen=True, eq=False)
class ResearchRecipe:
    space: Space
    network: Network
    totals: Flow  # draws a length, and a duration where the request has none
    demand: Demand  # draws a mode, a departure or a point in a zone where the request has none
    intervals: np.ndarray  # each mode's median seconds between fixes
    atlas = NO_ATLAS

    @staticmethod
    def learn(training_set: TrainingSet, run: Run, settings: dict[str, Any]) -> "ResearchRecipe":
        chosen, trips, journeys = (
            ResearchSettings(**settings),
            training_set.dataset.load(),
            training_set.journeys,
        )
        paths, seen, demand = Paths.of(trips), training_set.learned.journeys, training_set.demand()
        length = paths.length
        rhythm = pd.Series(trips.duration / (np.diff(trips.offsets) - 1)).groupby(journeys.mode).median()
        space = Space.learn(chosen, seen)
        totals = learn_totals(training_set, run)
        with torch.random.fork_rng([]):
            torch.manual_seed(run.seed)
            network = Network(chosen, len(space.zone_keys), len(training_set.modes)).to(best_device())

        data, places = space.encode(paths, journeys, length), space.places_in_zones(journeys)
        columns = _tensors(data, places, *space.describe(journeys, length))
        network.take_scales(columns[0], columns[2])
        rows = np.arange(len(trips))
        examples = Examples([(rows, columns)], np.ones(len(rows)), training_set.held, run.seed, CHECKED)
        optimizer = torch.optim.Adam(network.parameters(), chosen.rate, (chosen.momentum, 0.999), fused=True)
        steps = chosen.epochs * -(-len(seen) // chosen.batch)
        # Sixteen bits cannot hold map coordinates, and would handicap the recipes that draw in them.
        schedule = Schedule(chosen.batch, 0, chosen.schedule == "plateau", PATIENCE, steps, bfloat16=False)
        fit(network, optimizer, examples, run, schedule)
        return ResearchRecipe(space, network, totals, demand, rhythm.round().clip(lower=1).to_numpy())

    @cached_property
    def spots(self) -> EndpointDistribution:
        return EndpointDistribution.of(
            self.demand.end_keys, self.demand.end_weights, 2 * len(self.intervals), self.atlas
        )

    def draw(self, journeys: Conditions, sampling: Sampling, random: np.random.Generator) -> Tracks:
        drawn = self.totals.sample(journeys, random, 10, 1.0)
        length, duration = drawn.length, np.round(drawn.length / drawn.speed).clip(1)
        journeys = replace(
            journeys, duration=np.where(np.isnan(journeys.duration), duration, journeys.duration)
        )
        noise = random.standard_normal((len(journeys), *self.network.objective.noise_shape))
        columns = _tensors(noise, *self.space.describe(journeys, length))
        guidance = 1.0 if sampling.guidance is None else sampling.guidance
        batches = [
            self.network.sample(first, rest, sampling.steps, guidance)
            for first, *rest in zip(*(column.split(BATCH) for column in columns), strict=True)
        ]
        data, places = (torch.cat(parts).double().cpu().numpy() for parts in zip(*batches, strict=True))
        if self.space.settings.ends == "zones":
            journeys = self.space.moved(journeys, places)
        interval = np.broadcast_to(sampling.interval or self.intervals[journeys.mode], len(journeys))
        return _at_even_speed(self.space.decode(data, journeys, length), journeys.duration, interval)

    def losses(self, trips: Trips, modes: list[str], draws: int) -> np.ndarray:
        space, journeys, paths = self.space, Conditions.of(trips, modes), Paths.of(trips)
        data, conditions = space.encode(paths, journeys, paths.length), space.describe(journeys, paths.length)
        return mean_losses(self.network, _tensors(data, space.places_in_zones(journeys), *conditions), draws)

    @property
    def settings(self) -> dict[str, Any]:
        return asdict(self.space.settings)

    def arrays(self) -> Arrays:
        networks = torch.nn.ModuleDict({"network": self.network, "totals": self.totals})
        return {
            **{name: value.cpu().numpy() for name, value in networks.state_dict().items()},
            **{f"demand.{field.name}": getattr(self.demand, field.name) for field in fields(self.demand)},
            "place_keys": self.totals.places.keys,
            "zone_keys": self.space.zone_keys,
            "extent": self.space.extent,
            "intervals": self.intervals,
        }

    @staticmethod
    def restore(settings: dict[str, Any], arrays: Arrays) -> "ResearchRecipe":
        space = Space(ResearchSettings(**settings), arrays["zone_keys"], arrays["extent"])
        modes = len(arrays["intervals"])
        network = Network(space.settings, len(space.zone_keys), modes)
        totals = new_totals(modes, arrays["place_keys"])
        for name, module in {"network": network, "totals": totals}.items():
            module.load_state_dict({key: torch.tensor(array) for key, array in part_of(arrays, name).items()})
            module.to(best_device()).eval()
        demand = Demand(**part_of(arrays, "demand"))
        return ResearchRecipe(space, network, totals, demand, arrays["intervals"])


def _tensors(*arrays: np.ndarray) -> list[Tensor]:
    kinds = {"f": torch.float32, "i": torch.int64}
    return [torch.tensor(array, dtype=kinds[array.dtype.kind], device=best_device()) for array in arrays]


def _at_even_speed(paths: Paths, duration: np.ndarray, interval: np.ndarray) -> Tracks:
    """The paper's reconstruction to a travel time: a fix every interval, and one on arrival."""
    offsets = offsets_of(np.ceil(duration / interval - 1e-3).clip(1).astype(int) + 1)
    trip = row_of(offsets)
    seconds = (np.arange(offsets[-1]) - offsets[trip]) * interval[trip].astype(float)
    seconds[offsets[1:] - 1] = duration
    return Tracks(reconstruct(paths, seconds / duration[trip], offsets), seconds, np.zeros(len(paths)))
