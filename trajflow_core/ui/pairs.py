"""Real trips to judge a model by, each with the model's answer to the same request."""

from collections.abc import Sequence
from dataclasses import replace

from ..data.requests import Requests
from ..data.trips import Trips
from .choices import Choices, ChosenData, ChosenModel, cached, data_named
from .workspace import datasets, regions, splits

TOLD = "The model is told only each one's ends, mode and departure, and draws the rest."


def real_trips(choices: Choices, models: Sequence[ChosenModel]) -> tuple[ChosenData, str]:
    """The trips that can judge all these models, and an account of how they were chosen."""
    region = choices.names["region"], choices.region.box
    return _real_trips(choices.whole, region, tuple(models), _workspace_version())


def judged(chosen: ChosenModel) -> splits.Judged:
    return _judged(chosen, _workspace_version())


def _workspace_version() -> tuple[str, ...]:
    """A model's training trips are found again when data or regions come or go."""
    return *datasets.names(), *regions.names()


@cached("Finding the trips that the model learned from…", entries=4)
def _judged(chosen: ChosenModel, version: tuple[str, ...]) -> splits.Judged:
    training = splits.training_data(chosen.model, lambda name: data_named(name).trips)
    return splits.Judged(chosen.name, chosen.model, training)


@cached("Finding the trips that the model has not seen…")
def _real_trips(
    whole: ChosenData, region: tuple[str, str | None], models: tuple[ChosenModel, ...], version: tuple
) -> tuple[ChosenData, str]:
    found = splits.trips_to_judge(whole.name, whole.trips, regions.read(region[0]), [*map(judged, models)])
    key = f"{whole.key} in {region} for {[chosen.key for chosen in models]}: {found.account}"
    return replace(whole, key=key, trips=found.trips), found.account


@cached("Generating a trip for each real one…")
def answers_to(real: ChosenData, chosen: ChosenModel) -> Trips:
    return chosen.model.generate(Requests.like(real.trips))
