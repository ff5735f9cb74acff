"""Training a research recipe."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from ..geo.paths import Paths
from ..model.device import best_device
from ..training import processes
from ..training.examples import Examples
from ..training.flow import learn_length_speed
from ..training.loop import Schedule, fit
from ..training.run import TrainingRun
from ..training.training_set import TrainingSet
from .generator import Generator
from .recipe import LENGTH_SPEED, ResearchRecipe, tensors
from .settings import ResearchSettings
from .space import Space

PATIENCE = 5000  # steps
VALIDATION_DRAWS = 1024  # far fewer than for the default's small net
LENGTH_SPEED_SHARE, LENGTH_SPEED_STEPS = 0.1, 1500  # at most: of the time budget, and steps


def learn_research(data: TrainingSet, run: TrainingRun, settings: dict[str, Any]) -> ResearchRecipe:
    chosen, trips, conditions = ResearchSettings(**settings), data.trips.load(), data.conditions
    paths, seen, demand = Paths.of(trips), data.learned.conditions, data.demand()
    length, space = paths.length, Space.learn(chosen, seen)
    intervals = pd.Series(trips.duration / (np.diff(trips.offsets) - 1)).groupby(conditions.mode).median()
    brief = TrainingRun(LENGTH_SPEED_SHARE * run.budget, run.seed)
    length_speed = learn_length_speed(data, LENGTH_SPEED, brief, LENGTH_SPEED_STEPS)

    with torch.random.fork_rng([]):
        torch.manual_seed(run.seed)
        generator = Generator(chosen, len(space.zone_keys), len(data.modes)).to(best_device())
    targets = space.encode(paths, conditions, length), space.places_in_zones(conditions)
    columns = tensors(*targets, *space.describe(conditions, length))
    generator.fit_scales(columns[0], columns[2])
    rows = np.arange(len(trips))
    examples = Examples([(rows, columns)], np.ones(len(rows)), data.held, run.seed, VALIDATION_DRAWS)
    optimizer = torch.optim.Adam(generator.parameters(), chosen.rate, (chosen.momentum, 0.999), fused=True)
    batch = chosen.batch * processes.world_size()
    steps, plateau = chosen.epochs * -(-len(seen) // batch), chosen.schedule == "plateau"
    # Sixteen bits cannot hold map coordinates, and would handicap the recipes that draw in them.
    schedule = Schedule(batch, 0, plateau, PATIENCE, steps, bfloat16=False, clip=chosen.clip)
    fit(generator, optimizer, examples, run, schedule)
    return ResearchRecipe(space, generator, length_speed, demand, intervals.round().clip(lower=1).to_numpy())
