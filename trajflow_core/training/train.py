"""From trips to a model: read, learn with or without a guarantee, save."""

import json
import secrets
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from ..data.clock import Clock
from ..data.dataset import TripDataset
from ..errors import Option, TrajFlowError
from ..files import read_dataset
from ..files.timezones import zone_named
from ..geo import earth, grid
from ..model import Model, storage
from ..model.card import UNPROTECTED, Card
from ..model.checks import check_training
from ..model.recipe import Recipe
from ..model.recipes import Definition, define
from ..model.record import OwnerRecord
from ..model.splits import fingerprint, independent_holdout, validation
from ..network import Network
from ..network.profiles import PROFILES, checked_profiles
from ..network.reading import check_network_file
from ..privacy.accountant import Accountant, Guarantee
from ..privacy.people import people_of
from . import processes
from .ledger import Ledger
from .protected import PublicInputs, Queries, learn_protected
from .run import Progress, TrainingRun, check_beside
from .training_set import TrainingSet

MAX_MODES = 100


def train(
    source: Any,
    output: str | Path | None = None,
    *,
    minutes: float = 10,
    recipe: str = "default",
    settings: Mapping[str, Any] | None = None,
    region: str | None = None,
    network: str | Path | Network | None = None,
    profiles: Mapping[str, str] | None = None,
    privacy: bool = True,
    epsilon: float | None = None,
    delta: float | None = None,
    min_people: int = 3,
    seed: int = 0,
    progress: Callable[[Progress], None] = lambda progress: None,
    **reading: Any,
) -> Model:
    """Learn a model from trips or raw logs. By default it protects each person by differential privacy.

    Under `torchrun` every process makes this call, and the first one draws the noise and saves.

    Args:
        source: anything that `read_trips` takes.
        output: the folder to save the model in. A run that is killed resumes when it is repeated.
        minutes: the time budget, reading included.
        recipe: one of `trajflow_core.model.RECIPES`. Research recipes are never protected.
        settings: changes to the recipe, such as `{"width": 32}`.
        region: keep only the trips inside a named region, or "SOUTH,WEST,NORTH,EAST".
        network: a public map to route on, not one cut to these trips: an OpenStreetMap extract, or lines.
        profiles: the ways that a mode uses, where its name or speed misleads, such as `{"JR": "rail"}`.
        privacy: False gives the best trips and no guarantee, for public data or your own eyes.
        epsilon: of the guarantee; 4 by default. Simulated trips are protected only if it is given.
        delta: of the guarantee; 1e-6 by default.
        min_people: a protected model drops a place whose noisy count of people is lower.
        seed: decides the held-out trips and the first weights, and never the noise.
        progress: called now and then.
        reading: options of `read_trips`.

    Example:
        >>> model = train("logs/", "model", network="city.osm.pbf")
    """
    # Refuse mistakes before any work.
    run = TrainingRun(60 * minutes, seed, report=progress)
    check_training(minutes, seed, min_people)
    definition, profiles = define(recipe, settings or {}), checked_profiles(profiles or {})
    asked = {name: value for name, value in {"epsilon": epsilon, "delta": delta}.items() if value is not None}
    guarantee = Guarantee(**asked).checked()
    if asked and (definition.research or not privacy):
        raise TrajFlowError("Epsilon and delta are for a protected model, which this would not be.")
    if network is not None and definition.research:
        raise TrajFlowError(f"The recipe {recipe} takes no network.", Option("recipe", "default"))
    map_file = check_network_file(network) if isinstance(network, str | Path) else None
    folder = Path(output).resolve() if output is not None and processes.rank() == 0 else None
    if folder is not None:
        storage.check_destination(folder)
        run.checkpoint, run.releases = check_beside(folder)

    # Read, and settle who is one person.
    dataset = read_dataset(source, network=network, **reading).within(region)
    if not len(dataset):
        raise TrajFlowError("There are no trips to learn from.")
    person, simulated = people_of(dataset), dataset.ends.are_simulated
    protected = privacy and not definition.research and (bool(asked) or not simulated)
    record = OwnerRecord(len(dataset), len(np.unique(person)), fingerprint(dataset), 0)
    labels = int(pd.util.hash_pandas_object(dataset.ends.table).sum())
    if protected and "user_id" not in dataset.ends.table:
        raise TrajFlowError(
            "These trips have no user ids, so they are one person's, and protection would leave nothing.",
            Option("columns", {"user_id": "NAME"}, "for the column that tells people apart"),
            Option("person_per", "trip", "if each trip is another person"),
            Option("person_per", "file", "if each file is"),
            Option("privacy", False, "for a model that you keep to yourself"),
        )
    zone = zone_named(reading["timezone"]) if reading.get("timezone") else None
    map_id = [map_file.name, map_file.stat().st_size] if map_file else repr(network)
    options = [
        seed,
        recipe,
        definition.settings,
        map_id,
        profiles,
        protected and [guarantee, min_people, zone],
    ]
    run.identity = json.dumps([storage.FORMAT, record.data, labels, dataset.ends.clock, *options])
    processes.join(run.identity)

    # Learn. A protected model sees the trips only through `Queries`.
    public = PublicInputs(map_file or network, profiles, zone, minutes, min_people, definition.settings)  # type: ignore[arg-type]
    learned: Recipe
    if protected:
        kept = ~independent_holdout(dataset.ends, seed)
        accountant = Accountant(guarantee, Ledger(run.releases, run.identity))
        learned, facts = learn_protected(Queries(dataset.take(kept), person[kept], accountant), public, run)
        facts |= guarantee._asdict() | {"releases": accountant.shares, "data": "", "minutes": minutes}
        places = earth.from_plane(grid.squares(learned.demand.end_keys)[0])
        facts["hours_by_origin"] = Clock(facts["timezone"], not zone).narrowed(*places).by_origin
    else:
        learned, facts = _learn_unprotected(dataset, definition, public, run)
        facts |= vars(replace(record, minutes=round(run.seconds / 60, 2)))
        facts["hours_by_origin"] = dataset.ends.hours_by_origin
    links = learned.links
    card = Card(
        recipe=recipe,
        bounds=learned.bounds,
        min_people=min_people if protected else 1,
        simulated=simulated,
        region=region,
        seed=seed,
        settings=learned.settings,
        losses=run.losses,
        research=definition.research,
        inferred_modes=dataset.ends.notes.get("inferred_modes"),
        network=links.network.credit if links else None,
        profiles={mode: PROFILES[links.profile[m]] for m, mode in enumerate(facts["modes"])} if links else {},
        id=secrets.token_hex(4),
        not_for_sharing=None if protected or simulated else UNPROTECTED,
        **facts,
    )
    # Restored from its arrays, so that it gives the same trips now as after saving and loading.
    record = (
        replace(record, minutes=round(run.seconds / 60, 2))
        if protected
        else replace(record, minutes=card.minutes)
    )
    model = Model(card, learned.restore(card.settings, learned.arrays()), record)

    # Save.
    if folder is not None:
        model.save(folder)
        if protected:
            record.save(folder, card)
        run.finish()
    return model


def _learn_unprotected(
    dataset: TripDataset, definition: Definition, public: PublicInputs, run: TrainingRun
) -> tuple[Recipe, dict[str, Any]]:
    """The recipe, and what its card says of the data."""
    trips = dataset.ends
    modes = sorted(trips.table["mode"].unique())
    if len(modes) > MAX_MODES:
        raise TrajFlowError(
            f"These trips have {len(modes):,} modes, and a model takes {MAX_MODES}. Check the mode column.",
            Option("columns", {"mode": "NAME"}),
        )
    data = TrainingSet(dataset, modes, validation(trips, run.seed), public.network, public.profiles)
    middle = trips.departure.sort_values()[len(trips) // 2].date()
    facts = {
        "modes": modes,
        "timezone": trips.timezone,
        "week": str(middle - pd.Timedelta(days=middle.weekday())),
    }
    return resolve_name(definition.kind.learn)(data, run, definition.settings), facts
