"""A trained recipe: requests in, trips out."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import safetensors

from .. import earth
from ..bundled import bundled
from ..errors import TrajFlowError
from ..ragged import row_of
from ..requests import Requests
from ..trips import Trips
from . import store
from .card import FOR_RESEARCH, Card
from .checks import check_requests, check_sampling, check_seed
from .default import DefaultRecipe
from .demand import Plan, settle
from .recipe import Recipe, Sampling
from .recipes import kind_of

SHIPPED = ("central-tokyo", "tokyo-metropolis", "japan")
CHUNK = 8192  # trips; each chunk has its own random stream
DECIMALS = 6  # of a degree: 10 cm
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

    def generate(
        self,
        requests: Requests | int,
        *,
        seed: int = 0,
        dates: Sequence[str | date] | None = None,
        interval: float | None = None,
        steps: int = 10,
        guidance: float | None = None,
    ) -> Trips:
        """One trip for each request, or a population of so many trips.

        Trips whose request has no date fall on `dates`, by default a week from the middle of the data.
        Fixes come every `interval` seconds, by default at the data's own rhythm.
        """
        if not isinstance(requests, Requests):
            requests = Requests.of(mode=[None]).repeat(requests)
        sampling = Sampling(steps, guidance, interval)
        plan = self._plan(requests, sampling, seed, dates)
        table, asked = requests.table, requests.table["mode"].str.upper()
        names = asked.fillna(pd.Series(np.array(self.modes)[plan.journeys.mode]))
        labels = pd.DataFrame({"trip_id": _ids(table["trip_id"]), "mode": names})

        parts = []
        for start in range(0, len(table), CHUNK):
            rows = slice(start, start + CHUNK)
            tracks = self.recipe.draw(plan.journeys.take(rows), sampling, _stream(seed, start))
            offsets = tracks.fixes.offsets
            time = plan.depart[rows][row_of(offsets)] + tracks.seconds
            lat, lon = np.round(earth.from_plane(tracks.fixes.points), DECIMALS)
            part = labels[rows].assign(on_atlas=tracks.on_atlas.round(3))
            parts.append(Trips(part, offsets, time, lat, lon, self.timezone, self._notes(requests, seed)))
        return Trips.concat(parts)

    def flow_steps(
        self, requests: Requests, *, seed: int = 0, steps: int = 10, guidance: float | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """(steps + 1, trips, keypoints) latitudes and longitudes, from noise to `generate`'s curves."""
        if not isinstance(self.recipe, DefaultRecipe) or len(requests) > CHUNK:
            raise TrajFlowError(f"Only the default recipe shows its flow, for up to {CHUNK:,} trips.")
        sampling = Sampling(steps, guidance)
        journeys = self._plan(requests, sampling, seed, None).journeys
        return earth.from_plane(
            self.recipe.curves(journeys, sampling, _stream(seed, 0), traced=True).keypoints
        )

    def save(self, folder: str | Path) -> None:
        """Write the model's folder, replacing any model that is there."""
        store.write(Path(folder), self.card, self.recipe.arrays())

    def _plan(
        self, requests: Requests, sampling: Sampling, seed: int, dates: Sequence[str | date] | None
    ) -> Plan:
        check_seed(seed)
        check_sampling(sampling)
        check_requests(requests, self.card)
        mode = pd.Index(self.modes).get_indexer(pd.Index(requests.table["mode"].str.upper()))
        demand, spots, days = self.recipe.demand, self.recipe.spots, self._days(dates)
        return settle(requests, mode, demand, spots, days, self.timezone, np.random.default_rng(seed))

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


def _stream(seed: int, start: int) -> np.random.Generator:
    return np.random.default_rng([seed, 1, start])


def _ids(given: pd.Series) -> pd.Series:
    """The given ids, and unused numbers for the rest."""
    numbers = pd.Series(np.arange(1, len(given) + 1)).astype("str")
    ids, missing = given.copy(), given.isna()
    ids[missing] = numbers[~numbers.isin(given.dropna())].array[: missing.sum()]
    return ids


def load_model(model: str | Path) -> Model:
    """Open a model folder, or a shipped model by its name."""
    folder = Path(model)
    if not (folder / store.INDEX).is_file():
        if model not in SHIPPED:
            raise TrajFlowError(
                f"{model} is not a model: give a folder that holds {store.INDEX}, "
                f"or one of {', '.join(SHIPPED)}."
            )
        folder = bundled("checkpoints") / model
    try:
        card, arrays = store.read(folder)
        return Model(card, kind_of(card.research).restore(card.settings, arrays))
    except (safetensors.SafetensorError, KeyError, TypeError, RuntimeError) as error:
        raise store.damaged(folder, f"its arrays do not fit its recipe ({error})") from None
