"""From trips to a model."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..auditing.examining import quick_audit
from ..errors import TrajFlowError
from ..files import read_dataset
from ..geo import grid
from ..model import storage
from ..model.card import Card
from ..model.checks import check_training
from ..model.model import Model
from ..model.recipes import define, kind_of
from ..model.splits import fingerprint, set_aside, validation
from ..privacy.people import people_of, require_people
from . import processes
from .run import Progress, Run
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
    seed: int = 0,
    min_people: int = 3,
    progress: Callable[[Progress], None] = lambda progress: None,
    **reading: Any,
) -> Model:
    """Learn from anything that `read_trips(source, **reading)` takes, in at most about `minutes`.

    `recipe` is one of RECIPES, and `settings` change it. A research recipe ignores `min_people`.
    With `output`, the model is saved in that folder, and a run that is killed resumes when repeated.
    With 200 people or more a few are set aside, and `trajflow_core.train` audits the model against them.
    Under `torchrun` every process makes this call, and the first one saves and audits.
    """
    run = Run(60 * minutes, seed, report=progress)
    check_training(minutes, seed, min_people)
    _, chosen, research = define(recipe, settings or {})
    kind, min_people = kind_of(research), 1 if research else min_people
    folder = Path(output).resolve() if output is not None and processes.rank() == 0 else None
    if folder is not None:
        storage.check_destination(folder)
        run.checkpoint = folder.with_name(f"{folder.name}.training")

    dataset = read_dataset(source, **reading).within(region)
    trips = dataset.ends
    if not len(trips):
        raise TrajFlowError("There are no trips to learn from.")
    modes = sorted(trips.table["mode"].unique())
    if len(modes) > MAX_MODES:
        raise TrajFlowError(
            f"These trips have {len(modes):,} modes, and a model takes {MAX_MODES}. Check the mode column."
        )
    person = people_of(dataset)
    require_people(trips, person, min_people)
    aside = set_aside(trips, person, seed)
    held = validation(trips, aside, seed)
    audited = aside.any() and not research
    if audited:
        run.budget -= min(AUDIT_SECONDS + dataset.sizes.sum() // AUDITED_A_SECOND, run.budget / 10)
    data = fingerprint(dataset)
    labels = int(pd.util.hash_pandas_object(trips.table).sum())
    run.identity = json.dumps(
        [storage.FORMAT, data, labels, trips.timezone, seed, min_people, recipe, chosen]
    )

    processes.join(run.identity)
    training_set = TrainingSet(dataset.take(~aside), modes, person[~aside], held[~aside], min_people)
    learned = kind.learn(training_set, run, chosen)
    middle = trips.departure.sort_values()[len(trips) // 2].date()
    card = Card(
        recipe=recipe,
        modes=modes,
        bounds=grid.bounds_of(learned.demand.end_keys if research else learned.atlas.keys),
        timezone=trips.timezone,
        week=str(middle - pd.Timedelta(days=middle.weekday())),
        min_people=min_people,
        simulated="simulated" in trips.notes,
        region=region,
        trips=len(trips),
        people=len(np.unique(person)),
        data=data,
        seed=seed,
        minutes=round(run.seconds / 60, 2),
        settings=learned.settings,
        losses=run.losses,
        research=research,
    )
    # Restored from its arrays, so that it gives the same trips now as after saving and loading.
    model = Model(card, kind.restore(card.settings, learned.arrays()))
    del learned, training_set
    if audited and processes.rank() == 0:
        figures = quick_audit(model, dataset, person, ~held & ~aside, aside)
        model = replace(model, card=replace(card, audit=figures, minutes=round(run.seconds / 60, 2)))
    if folder is not None and run.checkpoint is not None:
        model.save(folder)
        run.checkpoint.unlink(missing_ok=True)
    return model
