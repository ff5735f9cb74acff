"""Learning the default recipe without a guarantee, part by part. `protected` learns it with one."""

from typing import Any

import numpy as np

from ..errors import Option, TrajFlowError
from ..geo import grid
from ..geo.paths import Paths
from ..model.atlas import Atlas
from ..model.atlas.atlas import LEVELS
from ..model.atlas.building import build_atlas
from ..model.atlas.visits import steps_of
from ..model.default import DefaultRecipe
from ..model.links import LinkModel
from ..network import Network, read_network
from .calibration import round_size, with_calibrated_cells, with_calibrated_links
from .flow import learn_flow
from .links import learn_links
from .run import TrainingRun
from .speed import learn_speed
from .training_set import TrainingSet
from .traversals import match_trips, profiles_of
from .tuning import THIN_DATA, tuned_and_calibrated

LONG_NARROWING = 3.0  # only a flow that saw many real trips knows which main road they take
EARLY_ROUNDS, LATE_ROUNDS = range(5), range(5, 14)  # of calibrating links, before and after tuning


def learn_default(data: TrainingSet, run: TrainingRun, settings: dict[str, Any]) -> DefaultRecipe:
    seen = data.learned
    steps = (steps_of(Paths.of(trips), trips.time, rows) for rows, trips in seen.trips.batches())
    atlas = build_atlas(steps, int(seen.trips.sizes.sum()), seen.conditions.mode)
    links, passes = _learn_links(seen, atlas, run) if data.network else (None, None)
    speed = learn_speed(seen, atlas, np.random.default_rng(run.seed))
    demand, flow = data.demand(), learn_flow(data, run, settings)
    narrowing = LONG_NARROWING if len(data.trips) >= THIN_DATA else 1.0
    recipe = DefaultRecipe(atlas, demand, speed, flow, links, long_narrowing=narrowing).ablated(settings)
    count, is_tuned = round_size(len(seen.trips), run), settings.get("tuning", True)

    def calibrated(recipe: DefaultRecipe, rounds: range = LATE_ROUNDS) -> DefaultRecipe:
        if passes is not None:
            return with_calibrated_links(recipe, lambda _: passes, count, rounds, run)
        return with_calibrated_cells(recipe, min(len(seen.trips), 2 * count), run) if is_tuned else recipe

    if passes is not None:  # or tuning would choose the settings that best make up for wrong costs
        recipe = calibrated(recipe, EARLY_ROUNDS)
    return tuned_and_calibrated(recipe, data, calibrated, run, is_tuned)


def _learn_links(data: TrainingSet, atlas: Atlas, run: TrainingRun) -> tuple[LinkModel, np.ndarray]:
    assert data.network is not None
    profiles, near = profiles_of(data), grid.squares(atlas.keys[atlas.pooled(LEVELS - 1)])[0]
    network = data.network if isinstance(data.network, Network) else read_network(data.network, near)
    traversals = match_trips(data, network, profiles, run)
    if not any(len(one.link) for one in traversals):
        raise TrajFlowError(
            "None of these trips follows a way of the network. Is it a map of other modes or places?",
            Option("network"),
            Option("profiles"),
        )
    return learn_links(network, profiles, traversals)
