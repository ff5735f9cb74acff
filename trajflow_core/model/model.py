"""A trained recipe: requests in, trips out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import safetensors

from ..data.requests import Requests
from ..data.trips import Trips
from ..errors import TrajFlowError
from ..geo import earth
from ..runtime.bundled import bundled
from ..runtime.parallel import mapped
from . import storage
from .card import FOR_RESEARCH, Card
from .checks import check_requests, check_sampling, check_seed
from .default import DefaultRecipe
from .demand import ConditionSampler
from .recipe import Recipe, Sampling
from .recipes import kind_of
from .sampler import Batch, Sampler, most_fixes, settled_batches
from .speed.speed_model import MAX_FIXES, check_fixes

SHIPPED = ("central-tokyo", "tokyo-metropolis", "japan")
MOST_TRACED = 8192
FOR_EVALUATION = "These trips have the ends and departure times of real ones. Do not share them."


@dataclass(frozen=True, eq=False)
class Model:
    card: Card
    recipe: Recipe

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
        return self.recipe.atlas.streets(limit)

    def generate(self, requests: Requests | int, **options: Any) -> Trips:
        """One trip for each request, or a population of so many trips. It takes `stream`'s options."""
        return Trips.concat(list(self.stream(requests, **options)))

    def stream(
        self,
        requests: Requests | int,
        *,
        seed: int = 0,
        dates: Sequence[str | date] | None = None,
        interval: float | None = None,
        steps: int = 10,
        guidance: float | None = None,
        scheduler: str | None = None,
    ) -> Iterator[Trips]:
        """`generate`'s trips, in batches that are drawn as they are taken.

        Mistakes are refused at once. Only a batch whose drawn durations or modes take it past the limit
        on fixes is refused in its turn.

        Trips whose request has no date fall on `dates`, by default a week from the middle of the data.
        Fixes come every `interval` seconds, by default at the data's own rhythm. The trips are the
        same whether they are drawn here or on the Dask cluster whose `scheduler` has that address.
        """
        if not isinstance(requests, Requests):
            requests = Requests.of(mode=[None]).repeat(requests)
        sampling = Sampling(steps, guidance, interval)
        batches = self._batches(requests, sampling, seed, dates)
        fixes = most_fixes(requests, pd.Series(interval or self.recipe.intervals, self.modes))
        check_fixes(fixes)
        drawing = Sampler(self.recipe, sampling, self.timezone, self._notes(requests, seed))
        if self.card.research:  # its network is large enough to keep every core busy with one batch
            return mapped(Sampler.trips, batches, drawing, scheduler, most_threads=1)
        return mapped(Sampler.trips_on_one_core, batches, drawing, scheduler, int(MAX_FIXES / max(fixes, 1)))

    def flow_steps(
        self,
        requests: Requests,
        *,
        seed: int = 0,
        dates: Sequence[str | date] | None = None,
        steps: int = 10,
        guidance: float | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """(steps + 1, trips, keypoints) latitudes and longitudes, from noise to `generate`'s curves."""
        if not isinstance(self.recipe, DefaultRecipe) or len(requests) > MOST_TRACED:
            raise TrajFlowError(f"Only the default recipe shows its flow, for up to {MOST_TRACED:,} trips.")
        sampling = Sampling(steps, guidance)
        states = [
            self.recipe.curves(batch.plan.journeys, sampling, batch.random, traced=True).keypoints
            for batch in self._batches(requests, sampling, seed, dates)
        ]
        return earth.from_plane(np.concatenate(states, axis=1))

    def save(self, folder: str | Path) -> None:
        """Write the model's folder, replacing any model that is there."""
        storage.write(Path(folder), self.card, self.recipe.arrays())

    def _batches(
        self, requests: Requests, sampling: Sampling, seed: int, dates: Sequence[str | date] | None
    ) -> Iterator[Batch]:
        check_seed(seed)
        check_sampling(sampling)
        check_requests(requests, self.card)
        recipe = self.recipe
        settler = ConditionSampler(
            requests, recipe.demand, lambda: recipe.spots, self._days(dates), self.timezone
        )
        return settled_batches(requests, settler, self.modes, seed)

    def _days(self, dates: Sequence[str | date] | None) -> pd.DatetimeIndex:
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
        if self.card.research:
            notes["research_only"] = FOR_RESEARCH
        if requests.real:
            notes["evaluation_only"] = FOR_EVALUATION
        return notes


def load_model(model: str | Path) -> Model:
    """Open a model folder, or a shipped model by its name."""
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
        return Model(card, kind_of(card.research).restore(card.settings, arrays))
    except (safetensors.SafetensorError, KeyError, TypeError, RuntimeError) as error:
        raise storage.damaged(folder, f"its arrays do not fit its recipe ({error})") from None
