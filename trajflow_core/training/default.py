"""Learning the default recipe, part by part."""

from functools import partial
from typing import Any

import numpy as np

from ..errors import Option, TrajFlowError
from ..geo import grid
from ..geo.paths import Paths
from ..model.atlas import Atlas
from ..model.atlas.atlas import LEVELS
from ..model.atlas.building import build_atlas, crowds
from ..model.atlas.routing import WIDEST_CORRIDOR
from ..model.atlas.visits import steps_of
from ..model.default import DefaultRecipe
from ..model.flow import FlowSettings
from ..model.links import LinkModel
from ..network import read_network
from ..privacy.rule import shared
from .calibration import calibrated
from .flow import disguise_for, learn_flow, once_per_habit
from .links import learn_links
from .run import TrainingRun
from .speed import learn_speed
from .training_set import TrainingSet
from .traversals import match_trips, profiles_of

# The fewer distinct trips, the less the flow's curve is trusted: width = narrowest * sqrt(many / trips).
NARROWEST_CORRIDOR, MANY_TRIPS = 0.08, 180_000


def learn_default(data: TrainingSet, run: TrainingRun, settings: dict[str, Any]) -> DefaultRecipe:
    chosen: dict[str, Any] = {"atlas": True, "flow": True, "width": FlowSettings.width} | settings
    seen, weight = data.learned, once_per_habit(data)
    atlas, demand = _learn_atlas(seen), data.demand()
    if not len(atlas.keys) or not len(demand.end_keys):
        raise TrajFlowError(
            f"No place in these trips is shared by {data.min_people} people, so there is nothing "
            "that a model may learn. Add more people's trips.",
            Option("min_people", 1, "for a model that you keep to yourself"),
        )
    links, passes = _learn_links(seen, atlas, run) if data.network else (None, None)
    speed = learn_speed(seen, weight[~data.held], atlas, np.random.default_rng(run.seed))
    architecture = FlowSettings(width=chosen["width"], disguise=disguise_for(weight.sum()))
    flow = learn_flow(data, weight, architecture, run, settings.get("steps"))
    width = np.clip(
        NARROWEST_CORRIDOR * np.sqrt(MANY_TRIPS / weight.sum()), NARROWEST_CORRIDOR, WIDEST_CORRIDOR
    )
    recipe = DefaultRecipe(
        atlas, demand, speed, flow, round(float(width), 3), links, chosen["atlas"], chosen["flow"]
    )
    return recipe if passes is None else calibrated(recipe, passes, len(seen.trips), run)


def _learn_links(data: TrainingSet, atlas: Atlas, run: TrainingRun) -> tuple[LinkModel, np.ndarray]:
    assert data.network is not None
    profiles, crowd = profiles_of(data), crowds(len(np.unique(data.person)), data.min_people)[0]
    # Round the atlas rather than the trips, or the part of the map that is kept would show where one went.
    network = read_network(data.network, grid.squares(atlas.keys[atlas.pooled(LEVELS - 1)])[0])
    traversals = match_trips(data, network, profiles, run)
    if not any(len(one.link) for one in traversals):
        raise TrajFlowError(
            f"None of these trips follows a way of {data.network}. Is it a map of other modes?",
            Option("network"),
            Option("profiles"),
        )
    return learn_links(network, profiles, traversals, partial(shared, min_people=crowd))


def _learn_atlas(data: TrainingSet) -> Atlas:
    batches = data.trips.batches_by(data.person)
    steps = (steps_of(Paths.of(trips), trips.time, rows) for rows, trips in batches)
    return build_atlas(steps, int(data.trips.sizes.sum()), data.conditions.mode, data.person, data.min_people)
