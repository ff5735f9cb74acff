"""One job, run as a process: train and score one recipe in one region, or score the references."""

import sys
import time
from pathlib import Path
from typing import Any

import torch

from ...data.requests import Requests
from ...data.trips import Trips
from ...errors import TrajFlowError
from ...evaluation import compression
from ...evaluation.references import replay, sample, straight_lines
from ...files import read_dataset, read_trips
from ...model import Model, load_model, storage
from ...model.device import best_device
from ...model.recipes import define
from ...training.train import train
from .scoring import Scorer
from .sketches import Sketches
from .study import REFERENCES, SWEPT, Place, Study, write_json

STEPS = {"flow": 10, "ddpm": 200, "vae": 1, "gan": 1}  # by objective; 200 is the paper's best trade-off
SWEEP = (10, 50, 100, 200, 300)


def run_job(place: Place, job: str, jobs: int) -> None:
    known, real = read_trips(place.work("train.parquet")), read_trips(place.test)
    result = _references(known, real) if job == REFERENCES else _recipe(place, job, known, real)
    device = torch.cuda.get_device_name() if best_device().type == "cuda" else "CPU"
    shared = {"region": place.region, "train_trips": len(known), "test_trips": len(real)}
    machine = {"device": device, "threads": torch.get_num_threads(), "jobs": jobs}
    rows = [shared | row | machine for row in result["rows"]]
    write_json(place.scores(job), result | {"rows": rows})


def _references(known: Trips, real: Trips) -> dict[str, Any]:
    score = Scorer(real)
    rows = {
        "other real trips": score(sample(known, len(real)), answers=False),
        "replay of nearest trip": score(replay(real, read_dataset(known)).load()),
        "straight lines": score(straight_lines(real)),
    }
    return {
        "rows": [{"method": name, "reference": True, "main": True} | row for name, row in rows.items()],
        "compression": compression(real).to_dict("records"),
    }


def _recipe(place: Place, recipe: str, known: Trips, real: Trips) -> dict[str, Any]:
    study, folder = Study.of(place.folder), place.work(recipe)
    if not (folder / storage.INDEX).exists():
        settings = study.settings if define(recipe, {}).research else {}
        options: dict[str, Any] = {name: getattr(study, name) for name in ("minutes", "seed", "min_people")}
        train(known, folder, recipe=recipe, settings=settings, **options)
    model, requests, score = load_model(folder), Requests.like(real), Scorer(real)
    usual = STEPS[model.card.settings.get("objective", "flow")]
    model.generate(requests, steps=1)  # so that no timing includes starting up
    rows = []
    for steps in SWEEP if recipe == SWEPT else [usual]:
        started = time.perf_counter()
        trips = model.generate(requests, seed=study.seed, steps=steps)
        generated = time.perf_counter()
        row = {"method": recipe, "reference": False, "main": steps == usual, "steps": steps} | score(trips)
        timing = {"sampling_seconds": generated - started, "total_seconds": time.perf_counter() - started}
        rows.append(row | timing | _training(model, study))
        if steps == usual:
            Sketches.of(trips).save(place.sketches(recipe))
    return {"rows": rows}


def _training(model: Model, study: Study) -> dict[str, Any]:
    card = model.card
    return {
        "research": card.research,
        "width": card.settings.get("width"),
        "budget_minutes": study.minutes,
        "trained_minutes": card.minutes,
        "trained_steps": card.losses[-1][0],
    }


if __name__ == "__main__":
    try:
        run_job(Place(Path(sys.argv[1]), sys.argv[2]), sys.argv[3], int(sys.argv[4]))
    except TrajFlowError as error:
        sys.exit(str(error))
