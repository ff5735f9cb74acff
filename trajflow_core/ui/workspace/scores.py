"""Each model's scores from when it was last judged, kept apart so that its folder stays as trained."""

import json
from pathlib import Path
from typing import Any

from ...data.requests import Requests
from ...data.trips import Trips
from ...evaluation import evaluate
from ...evaluation.score_table import score_table
from ...model import load_model
from ...runtime.atomic import replacing
from . import home, models, regions, splits

SAVED_SCORES = ["Density 200 m", "Length", "Duration", "Fréchet km"]


def read(folder: Path) -> dict[str, Any]:
    return json.loads(_file_of(folder).read_bytes()) if _file_of(folder).exists() else {}


def measure(folder: Path, trips: Trips, data: str) -> None:
    model = load_model(folder)
    real, train, _ = splits.unseen_trips(trips, [model], regions.Region(None))
    figures = (
        score_table({"": evaluate(real, model.generate(Requests.like(real)))}).iloc[0].reindex(SAVED_SCORES)
    )
    basis = f"{len(real):,} {'held-out ' * (train is not None)}trips of {data}"
    with replacing(_file_of(folder)) as scratch:
        scratch.write_text(json.dumps({**figures, "Scored on": basis}), encoding="utf-8")


def _file_of(folder: Path) -> Path:
    return (home() / "scores" / models.arrays_of(folder)).with_suffix(".json")
