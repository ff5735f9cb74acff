"""One job, run as a process: train and score one recipe in one region, or score the references."""

import sys
import time
from pathlib import Path
from typing import Any

import torch

from ...data.dataset import TripDataset
from ...data.requests import Requests
from ...errors import TrajFlowError
from ...evaluation import compression
from ...evaluation.references import replay, sample_rows, straight_lines
from ...files import read_dataset
from ...model import Model, load_model, storage
from ...model.device import best_device
from ...model.recipes import define
from ...training.train import train
from .experiment import REFERENCES, STEP_SWEEP_RECIPE, Experiment, RegionFiles, write_json
from .scoring import Scorer
from .simplified import SimplifiedTrips

STEPS = {"flow": 10, "ddpm": 200, "vae": 1, "gan": 1}  # by objective; 200 is the paper's best trade-off
SWEEP_STEPS = (10, 50, 100, 200, 300)


def run_job(files: RegionFiles, job: str, jobs: int) -> None:
    training, real = read_dataset(files.work("train.parquet")), read_dataset(files.test)
    result = _references(training, real) if job == REFERENCES else _recipe(files, job, training, real)
    device = torch.cuda.get_device_name() if best_device().type == "cuda" else "CPU"
    shared = {"region": files.region, "train_trips": len(training), "test_trips": len(real)}
    machine = {"device": device, "threads": torch.get_num_threads(), "jobs": jobs}
    rows = [shared | row | machine for row in result["rows"]]
    write_json(files.scores(job), result | {"rows": rows})


def _references(training: TripDataset, real: TripDataset) -> dict[str, Any]:
    score = Scorer(real)
    rows = {
        "other real trips": score(training.take(sample_rows(training.ends, len(real))), has_pairs=False),
        "replay of nearest trip": score(replay(real.ends, training)),
        "straight lines": score(TripDataset.of([straight_lines(real.ends)])),
    }
    return {
        "rows": [{"method": name, "reference": True, "main": True} | row for name, row in rows.items()],
        "compression": compression(real).to_dict("records"),
    }


def _recipe(files: RegionFiles, recipe: str, training: TripDataset, real: TripDataset) -> dict[str, Any]:
    experiment, folder = Experiment.of(files.folder), files.work(recipe)
    if not (folder / storage.INDEX).exists():
        options: dict[str, Any] = {"minutes": experiment.minutes, "seed": experiment.seed, "privacy": False}
        if define(recipe, {}).research:
            options["settings"] = experiment.settings
        elif experiment.epsilon is not None:
            options |= {"privacy": True, "epsilon": experiment.epsilon, "min_people": experiment.min_people}
        train(training, folder, recipe=recipe, **options)
    model, requests, score = load_model(folder), Requests.like(real.ends), Scorer(real)
    settings = model.card.settings
    usual = STEPS[settings.get("objective", "flow")] if model.card.research else settings["steering"]["steps"]
    model.generate(requests, steps=1)  # so that no timing includes starting up
    rows = []
    for steps in SWEEP_STEPS if recipe == STEP_SWEEP_RECIPE else [usual]:
        started = time.perf_counter()
        trips = model.generate(requests, seed=experiment.seed, steps=steps)
        generated = time.perf_counter()
        row = {"method": recipe, "reference": False, "main": steps == usual, "steps": steps} | score(
            read_dataset(trips)
        )
        timing = {"sampling_seconds": generated - started, "total_seconds": time.perf_counter() - started}
        rows.append(row | timing | _training(model, experiment))
        if steps == usual:
            SimplifiedTrips.of(trips).save(files.simplified(recipe))
    return {"rows": rows}


def _training(model: Model, experiment: Experiment) -> dict[str, Any]:
    card = model.card
    return {
        "research": card.research,
        "width": card.settings.get("width"),
        "budget_minutes": experiment.minutes,
        "epsilon": card.epsilon,
        "trained_minutes": (model.record or card).minutes,
        "trained_steps": card.losses[-1][0],
    }


def main(folder: str, region: str, job: str, jobs: str) -> None:
    files = RegionFiles(Path(folder), region)
    try:
        run_job(files, job, int(jobs))
    except TrajFlowError as error:
        # Of the options of `train`, `reproduce` has no network, and has privacy only by an epsilon.
        options = [option for option in error.options if option.name not in ("network", "privacy")]
        text = error.text + " Or give no epsilon." * (len(options) < len(error.options))
        write_json(files.error(job), {"text": text, "options": options})
        sys.exit(str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
