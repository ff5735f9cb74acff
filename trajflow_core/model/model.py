"""A trained recipe: requests in, trips out."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import safetensors
from pyarrow import ArrowInvalid

from ..data.requests import Requests
from ..data.trips import Trips, local_times
from ..errors import Advice, Option, TrajFlowError
from ..files.demand.closures import Closed, read_closures
from ..geo import earth
from ..network import Network
from ..network.detours import Detours, ModeCosts, map_costs
from ..network.passes import Passes
from ..network.profiles import PROFILES, profile_of
from ..runtime.bundled import bundled
from ..runtime.parallel import mapped
from . import splits, storage
from .card import Card
from .checks import beyond_the_data, check_possible, check_requests, check_sampling, check_seed
from .conditions import hour_of
from .default import DefaultRecipe
from .demand import ConditionSampler
from .reach import Reach
from .recipe import Recipe, SamplingOptions
from .recipes import class_of
from .record import OwnerRecord
from .sampler import Batch, Sampler, completed_batches, most_fixes
from .speed.speed_model import MAX_FIXES, check_fixes

SHIPPED = ("central-tokyo", "tokyo-metropolis", "japan")
ADVISED_NOTES = (
    "simulated",
    "inferred_modes",
    "protected",
    "not_for_sharing",
    "evaluation_only",
    "beyond_the_data",
    "closure",
)
MOST_TRACED = 8192  # trips whose steps from noise to curve can be shown
FOR_EVALUATION = "These trips have the ends and departure times of real ones. Do not share them."
ROAD_SPEED = 10.0  # m/s, assumed of a mode whose name says nothing

Dates = Sequence[str | date] | None


@dataclass(frozen=True, eq=False)
class Model:
    """A trained generator of trips, from `train` or `load_model`.

    Args:
        card: what it says of itself: modes, area, time zone, and how it was trained.
        recipe: its learned parts.
        record: exact facts of its data, which only the owner of a protected model has.

    Example:
        >>> load_model("japan").generate(20).to_geopandas()
    """

    card: Card
    recipe: Recipe
    record: OwnerRecord | None = None

    @property
    def modes(self) -> list[str]:
        return self.card.modes

    @property
    def bounds(self) -> list[float]:
        return self.card.bounds

    @property
    def timezone(self) -> str:
        return self.card.timezone

    @property
    def simulated(self) -> bool:
        return self.card.simulated

    @property
    def min_people(self) -> int:
        return self.card.min_people

    def streets(self, limit: int) -> pd.DataFrame:
        """At most `limit` cells of the atlas, for a map: lat, lon, metres (their width) and volume."""
        atlas = self.recipe.atlas
        return atlas.streets(limit) if atlas else pd.DataFrame(columns=["lat", "lon", "metres", "volume"])

    @property
    def network(self) -> Network | None:
        """The map that it was trained on, if any."""
        return self.recipe.links.network if self.recipe.links else None

    def links_of(self, trips: Trips) -> pd.DataFrame:
        """A row for each link that some trips of this model took, in order.

        The columns are trip_id, mode, the `time` of entering, the `metres` travelled, and the `link` with
        its way_id, name, road_class and direction.

        Example:
            >>> model.links_of(model.generate(1000)).groupby("name")["trip_id"].nunique()
        """
        if self.network is None or trips.links is None:
            raise TrajFlowError("Only trips just generated on a network have links.", Option("network"))
        trip, link, seconds, _, metres = Passes.of(trips.links)
        time = local_times((trips.time[trips.first[trip]] + seconds).round(1), trips.timezone)
        table = trips.table[["trip_id", "mode"]].take(trip).reset_index(drop=True)
        return table.assign(time=time, metres=metres.round(1), link=link).join(self.network.describe(link))

    @property
    def profiles(self) -> dict[str, int]:
        """By mode, on its network."""
        return {mode: PROFILES.index(profile) for mode, profile in self.card.profiles.items()}

    def costs_of(self, mode: str) -> ModeCosts:
        """On its network. A real trip may have a mode that the model lacks, which goes by the map alone."""
        links = self.recipe.links
        assert links is not None
        if mode not in self.modes:
            return map_costs(links.network, PROFILES.index(profile_of(mode, ROAD_SPEED)))
        own = self.modes.index(mode)
        return ModeCosts(
            links.costs(own),
            lambda link, depart: links.speeds(link, np.full(len(link), own), hour_of(depart)),
        )

    def trips_per_day(self, dates: Dates = None) -> float | None:
        """How many trips the people in its data make on the mean day of some dates, by default of a week.

        None for a protected model from which noise hid how many days its data covers.

        Example:
            >>> load_model("central-tokyo").trips_per_day(["2024-04-06"])
        """
        if not self.card.knows_days:
            return None
        per_day = self.recipe.demand.per_day.sum(axis=0, dtype=float)
        per_day = np.where(per_day > 0, per_day, per_day.max())  # for a kind of day that the data lacks
        held_out = splits.SHARE if self.card.protected else min(splits.SHARE, splits.MOST / self.card.trips)
        return float(per_day[(self._days(dates).day_of_week >= 5).astype(int)].mean() / (1 - held_out))

    def population(self, dates: Dates = None) -> int:
        """The number of trips on some dates together."""
        if (per_day := self.trips_per_day(dates)) is None:
            raise TrajFlowError("Noise hid from this model how many trips its data has a day.", Option("n"))
        return max(1, round(per_day * len(self._days(dates))))

    def generate(self, requests: Requests | int | None = None, **options: Any) -> Trips:
        """Generate trips, all in memory.

        Args:
            requests: what to generate, or the size of a population; by default that of the dates.
            options: those of `stream`.

        Example:
            >>> trips = load_model("central-tokyo").generate(1000, seed=1, dates=["2024-04-06"])
        """
        return Trips.concat(list(self.stream(requests, **options)))

    def stream(
        self,
        requests: Requests | int | None = None,
        *,
        seed: int = 0,
        dates: Dates = None,
        interval: float | None = None,
        steps: int | None = None,
        guidance: float | None = None,
        scheduler: str | None = None,
        close: Closed | None = None,
    ) -> Iterator[Trips]:
        """Generate trips in batches, which are drawn as they are taken.

        Mistakes are refused at once, but for a batch whose drawn durations take it past the limit on fixes.

        Args:
            requests: what to generate, or the size of a population; by default that of the dates.
            seed: the same seed gives the same trips.
            dates: the days of requests that have none; by default a week from the middle of the data.
            interval: seconds between fixes; by default as in the data.
            steps: Euler steps of the flow; by default the recipe's own.
            guidance: the weight of classifier-free guidance; by default the recipe's own.
            scheduler: the address of a Dask cluster to draw on, which gives the same trips.
            close: roads to close, as a file, a data frame or a list of names. The trips that used them take
                detours, and get `extra_minutes` and `extra_km`; those with no route are left out.

        Example:
            >>> write_trips(load_model("japan").stream(5_000_000), "population.parquet")
        """
        if not isinstance(requests, Requests):
            requests = Requests.of(mode=[None]).repeat(
                self.population(dates) if requests is None else requests
            )
        detours = None if close is None else self._detours(close)
        options = SamplingOptions(steps, guidance, interval)
        batches = self._batches(requests, options, seed, dates)
        fixes = most_fixes(requests, pd.Series(interval or self.recipe.intervals, self.modes))
        check_fixes(fixes)
        sampler = Sampler(
            self.recipe, options, self.timezone, self._notes(requests, seed), self.card.hours_by_origin
        )
        if self.card.research:  # its net is large enough to keep every core busy with one batch
            return mapped(Sampler.trips, batches, sampler, scheduler, most_threads=1)
        trips = mapped(Sampler.trips_on_one_core, batches, sampler, scheduler, int(MAX_FIXES / max(fixes, 1)))
        return trips if detours is None else detours.stream(trips)

    def advice(self, trips: Trips) -> list[Advice]:
        """What to know before using some trips of this model. Only their table and notes are read."""
        advice = [Advice(trips.notes[name]) for name in ADVISED_NOTES if name in trips.notes]
        if self.card.recipe == "default" and (share := trips.table["on_atlas"].mean()) < 0.5:
            advice.append(
                Advice(
                    f"Only {share:.0%} of their way is on streets that the model knows, so routes and "
                    "ends are mostly invented. Keep to its area, or train on more people's trips there."
                )
            )
        return advice

    def flow_steps(
        self,
        requests: Requests,
        *,
        seed: int = 0,
        dates: Dates = None,
        steps: int | None = None,
        guidance: float | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """(steps + 1, trips, keypoints) latitudes and longitudes, from noise to `generate`'s curves."""
        if not isinstance(self.recipe, DefaultRecipe) or len(requests) > MOST_TRACED:
            raise TrajFlowError(f"Only the default recipe shows its flow, for up to {MOST_TRACED:,} trips.")
        sampling = SamplingOptions(steps, guidance)
        states = [
            self.recipe.curves(batch.requests.conditions, sampling, batch.random, traced=True).keypoints
            for batch in self._batches(requests, sampling, seed, dates)
        ]
        return earth.from_plane(np.concatenate(states, axis=1))

    def save(self, folder: str | Path) -> None:
        """Write the model's folder, replacing any model that is there."""
        storage.write(Path(folder), self.card, self.recipe.arrays())

    def _detours(self, close: Closed) -> Detours:
        if self.network is None:
            raise TrajFlowError("This model has no roads to close.", Option("network", None, "when training"))
        return Detours(self.network, read_closures(close, self.network, self.profiles), self.costs_of)

    def _batches(
        self, requests: Requests, sampling: SamplingOptions, seed: int, dates: Dates
    ) -> Iterator[Batch]:
        check_seed(seed)
        check_sampling(sampling)
        check_requests(requests, self.card)
        check_possible(requests, self.modes, self.reach)
        recipe = self.recipe
        conditions = ConditionSampler(
            requests,
            recipe.demand,
            lambda: recipe.endpoints,
            self._days(dates),
            self.timezone,
            self.card.hours_by_origin,
            self.reach,
        )
        return completed_batches(requests, conditions, self.modes, seed)

    @cached_property
    def reach(self) -> Reach:
        return Reach(self.card, self.recipe)

    def _days(self, dates: Dates) -> pd.DatetimeIndex:
        if dates is None:
            return pd.date_range(self.card.week, periods=7)
        try:
            days = pd.to_datetime(
                pd.Index([dates] if isinstance(dates, str | date) else dates), format="ISO8601"
            )
        except ValueError:
            days = pd.DatetimeIndex([])
        if days.empty or days.hasnans:
            raise TrajFlowError(f"Give one or more dates written as 2024-04-30, not {dates!r}.")
        return days.tz_localize(None).normalize().unique()

    def _notes(self, requests: Requests, seed: int) -> dict[str, str]:
        notes = {"generated": f"Pseudo trips from TrajFlow, recipe {self.card.recipe}, seed {seed}."}
        if self.simulated:
            notes["simulated"] = "The model was trained on simulated trips."
        if self.card.network:
            notes["network"] = self.card.network
        if self.card.inferred_modes:
            notes["inferred_modes"] = self.card.inferred_modes
        if self.card.not_for_sharing:
            notes["not_for_sharing"] = self.card.not_for_sharing
        elif self.card.protected and not requests.real:
            notes["protected"] = self.card.guarantee
        if requests.real:
            notes["evaluation_only"] = FOR_EVALUATION
        if warning := beyond_the_data(requests, self.modes, self.reach):
            notes["beyond_the_data"] = warning
        return notes


def load_model(model: str | Path) -> Model:
    """Open a saved model.

    Args:
        model: its folder, or one of the shipped "central-tokyo", "tokyo-metropolis" and "japan".

    Example:
        >>> load_model("japan").modes
        ['BIKE', 'BUS', 'CAR', 'TRAIN', 'WALK']
    """
    folder = Path(model)
    if not (folder / storage.INDEX).is_file():
        if model not in SHIPPED:
            raise TrajFlowError(
                f"{model} is not a model: give a folder that holds {storage.INDEX}, "
                f"or one of {', '.join(SHIPPED)}."
            )
        folder = bundled("checkpoints") / model
    try:
        card, arrays = storage.read(folder)
        return Model(card, class_of(card.recipe).restore(card.settings, arrays), OwnerRecord.of(card, folder))
    except (
        safetensors.SafetensorError,
        ArrowInvalid,
        zlib.error,
        KeyError,
        TypeError,
        RuntimeError,
    ) as error:
        raise storage.damaged(folder, f"its arrays do not fit its recipe ({error})") from None
