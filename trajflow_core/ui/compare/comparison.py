"""The trips that are compared. Every view, caption and report takes them from here."""

from dataclasses import dataclass

import streamlit as st

from ...data.trips import Trips
from ...errors import TrajFlowError
from ..choices import Choices, ChosenData, ChosenModel, cached, model_named
from ..markdown import escaped
from ..memory import ask
from ..page import NeedsInput
from ..pairs import TOLD, answers_to, judged, real_trips
from ..workspace import models, regions
from .filters import Filters, ask_filters

PAIRED, POPULATION = "Paired trips", "Whole population"


@dataclass(frozen=True)
class Comparison:
    models: list[ChosenModel]  # the first is the chosen one, whose trips are pictured
    whole: ChosenData
    unfiltered: ChosenData  # the part of it that is judged
    account: str  # of how those were chosen
    region: regions.Region
    filters: Filters
    paired: bool

    @property
    def key(self) -> tuple:
        """What the trips depend on, to cache results under."""
        return self.unfiltered.key, self.filters, self.paired

    @property
    def real(self) -> Trips:
        return self.unfiltered.trips.take(self.filters.mask(self.unfiltered.trips))

    @property
    def kind(self) -> str:
        return self.unfiltered.kind

    def generated(self, chosen: ChosenModel | None = None) -> Trips:
        """An answer goes by its real trip, so that pairs stay together. A population is filtered itself."""
        chosen = chosen or self.models[0]
        if self.paired:
            return answers_to(self.unfiltered, chosen).take(self.filters.mask(self.unfiltered.trips))
        if trips := self.population(chosen, len(self.unfiltered.trips)):
            return trips
        raise NeedsInput(f"No trip of {chosen.name} passes these filters. Widen them in the sidebar.")

    def population(self, chosen: ChosenModel, count: int) -> Trips | None:
        return self.selected(_population(chosen, count))

    def training(self, chosen: ChosenModel) -> Trips | None:
        training = judged(chosen).training
        return self.selected(training.learned) if training else None

    def selected(self, trips: Trips) -> Trips | None:
        """Those that the region and the filters keep, if any."""
        try:
            inside = self.region.select(trips)
        except TrajFlowError:
            return None
        return inside.take(self.filters.mask(inside)) or None

    @property
    def description(self) -> str:
        kept = f" Filters keep the {len(self.real):,} {self.filters}." * bool(str(self.filters))
        told = (
            TOLD if self.paired else "The model is told nothing of them, and draws a population of its own."
        )
        return f"{self.account}{kept} {told}"


@cached("Generating a population…")
def _population(chosen: ChosenModel, count: int) -> Trips:
    return chosen.model.generate(count)


def ask_comparison(choices: Choices) -> Comparison:
    with st.sidebar:
        hint = "Paired trips judge routes between real ends. A population judges ends, modes and hours too."
        paired = ask(st.radio, "Judge", PAIRED, options=[PAIRED, POPULATION], help=hint) == PAIRED
        others = [name for name in models.names() if name != choices.names["model"]]
        hint = "Other models, on the trips that none of them has learned from."
        names = ask(st.multiselect, "Also score", [], options=others, placeholder="No other model", help=hint)
    compared = [choices.model, *map(model_named, names)]
    real, account = real_trips(choices, compared)
    with st.sidebar:
        filters = ask_filters(real.trips)
    if not filters.mask(real.trips).any():
        raise NeedsInput("No trip passes these filters. Widen them in the sidebar.")
    return Comparison(compared, choices.whole, real, account, choices.region, filters, paired)


def describe(comparison: Comparison) -> None:
    is_simulated = comparison.unfiltered.trips.are_simulated
    badge = ":orange-badge[Simulated] The trips here are simulated. " * is_simulated
    st.caption(badge + escaped(comparison.description))
