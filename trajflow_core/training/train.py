"""From trips to a model: read, split, learn, audit, save."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from ..auditing import quick_audit
from ..data.trips import Trips
from ..errors import Option, TrajFlowError
from ..files import read_dataset
from ..model import Model, storage
from ..model.card import Card
from ..model.checks import check_training
from ..model.recipes import define
from ..model.splits import fingerprint, set_aside, validation
from ..network.profiles import PROFILES, checked_profiles
from ..network.reading import check_network_file
from ..privacy.people import people_of, require_people
from . import processes
from .run import Progress, TrainingRun, checkpoint_for
from .training_set import TrainingSet

MAX_MODES = 100
AUDIT_SECONDS, AUDITED_A_SECOND = 10, 3_000_000  # fixes; the audit is given up to a tenth of the budget


def train(
    source: Any,
    output: str | Path | None = None,
    *,
    minutes: float = 10,
    recipe: str = "default",
    settings: Mapping[str, Any] | None = None,
    region: str | None = None,
    network: str | Path | None = None,
    profiles: Mapping[str, str] | None = None,
    seed: int = 0,
    min_people: int = 3,
    progress: Callable[[Progress], None] = lambda progress: None,
    **reading: Any,
) -> Model:
    """Learn a model from trips or raw logs.

    With 200 people or more, a few are set aside and the model is audited against them. Under `torchrun`
    every process makes this call, and the first one audits and saves.

    Args:
        source: anything that `read_trips` takes.
        output: the folder to save the model in. A run that is killed resumes when it is repeated.
        minutes: the time budget, reading included.
        recipe: one of `trajflow_core.model.RECIPES`.
        settings: changes to the recipe, such as `{"width": 32}`.
        region: keep only the trips inside a named region, or "SOUTH,WEST,NORTH,EAST".
        network: a map to route on: an OpenStreetMap extract, or a file of lines.
        profiles: the ways that a mode uses, where its name or speed misleads, such as `{"JR": "rail"}`.
        seed: decides the held-out trips and the first weights.
        min_people: how many must share a place before the model may know it. Research recipes ignore it.
        progress: called after each step.
        reading: options of `read_trips`.

    Example:
        >>> model = train("logs/", "model", minutes=10)
    """
    run = TrainingRun(60 * minutes, seed, report=progress)
    check_training(minutes, seed, min_people)
    definition = define(recipe, settings or {})
    min_people = 1 if definition.research else min_people
    network, profiles = check_network_file(network) if network else None, checked_profiles(profiles or {})
    if network and definition.research:
        raise TrajFlowError(f"The recipe {recipe} takes no network.", Option("recipe", "default"))
    folder = Path(output).resolve() if output is not None and processes.rank() == 0 else None
    if folder is not None:
        storage.check_destination(folder)
        run.checkpoint = checkpoint_for(folder)

    # Read.
    dataset = read_dataset(source, **reading).within(region)
    trips, modes = dataset.ends, _modes_of(dataset.ends)
    person = people_of(dataset)
    require_people(trips, person, min_people)

    # Split: whole people for the audit, and whole person-days for validation.
    aside = set_aside(trips, person, seed)
    held = validation(trips, aside, seed)
    audited = aside.any() and not definition.research
    if audited:
        run.budget -= min(AUDIT_SECONDS + dataset.sizes.sum() // AUDITED_A_SECOND, run.budget / 10)

    # Learn.
    data, labels = fingerprint(dataset), int(pd.util.hash_pandas_object(trips.table).sum())
    options = [seed, min_people, recipe, definition.settings]
    run.identity = json.dumps([storage.FORMAT, data, labels, trips.timezone, *options])
    processes.join(run.identity)
    learn = resolve_name(definition.kind.learn)
    learned = learn(
        TrainingSet(dataset, modes, person, held, min_people, network, profiles).take(~aside),
        run,
        definition.settings,
    )
    card = Card(
        recipe=recipe,
        modes=modes,
        bounds=learned.bounds,
        timezone=trips.timezone,
        week=_middle_week(trips),
        min_people=min_people,
        simulated="simulated" in trips.notes,
        inferred_modes=trips.notes.get("inferred_modes"),
        network=learned.links.network.credit if learned.links else None,
        profiles=dict(zip(modes, [PROFILES[one] for one in learned.links.profile], strict=True))
        if learned.links
        else {},
        region=region,
        trips=len(trips),
        people=len(np.unique(person)),
        data=data,
        seed=seed,
        minutes=round(run.seconds / 60, 2),
        settings=learned.settings,
        losses=run.losses,
        research=definition.research,
    )
    # Restored from its arrays, so that it gives the same trips now as after saving and loading.
    model = Model(card, learned.restore(card.settings, learned.arrays()))
    del learned

    # Audit, and save.
    if audited and processes.rank() == 0:
        figures = quick_audit(model, dataset, person, ~held & ~aside, aside)
        model = replace(model, card=replace(card, audit=figures, minutes=round(run.seconds / 60, 2)))
    if folder is not None:
        model.save(folder)
        run.finish()
    return model


def _modes_of(trips: Trips) -> list[str]:
    if not len(trips):
        raise TrajFlowError("There are no trips to learn from.")
    modes = sorted(trips.table["mode"].unique())
    if len(modes) > MAX_MODES:
        raise TrajFlowError(
            f"These trips have {len(modes):,} modes, and a model takes {MAX_MODES}. Check the mode column.",
            Option("columns", {"mode": "NAME"}),
        )
    return modes


def _middle_week(trips: Trips) -> str:
    """The Monday before the middle departure."""
    middle = trips.departure.sort_values()[len(trips) // 2].date()
    return str(middle - pd.Timedelta(days=middle.weekday()))
