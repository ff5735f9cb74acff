"""The process behind a training run: python -m trajflow_core.ui.workspace.worker NAME MINUTES."""

import os
import sys
from contextlib import suppress

from ...errors import TrajFlowError
from ...training.run import Progress
from ...training.train import train
from ..controls import message_of
from . import datasets, models, networks, regions, scores, splits
from .runs import BackgroundRun

UPDATE_EVERY = 0.5  # seconds


class Stopped(Exception):
    pass


def work(run: BackgroundRun, minutes: float) -> None:
    job, output, updated = run.job, run.folder / "model", -UPDATE_EVERY

    def report(progress: Progress) -> None:
        nonlocal updated
        if run.stop_requested:
            raise Stopped
        if progress.seconds - updated >= UPDATE_EVERY:
            updated = progress.seconds
            run.update_status(**progress._asdict())

    network = run.folder / job.network if job.network else None
    trips, region = datasets.read(job.data)[0], regions.read(job.region)
    options = {name: getattr(job, name) for name in ("recipe", "seed", "min_people", "privacy", "epsilon")}
    options |= {"region": region.box, "network": network}
    model = train(region.select(trips), output, minutes=minutes, progress=report, **options)
    models.record_spending(job.data, model.card)
    run.update_status(losses=model.card.losses)
    models.add_trained(run.name, output)
    if network:
        models.keep_stations(run.name, networks.stations_in(network))
    with suppress(TrajFlowError):  # too few trips to hold any out
        scores.measure(splits.Judged(run.name, model, splits.training_data(model)), job.data, trips)


def main(name: str, minutes: str) -> None:
    run = BackgroundRun(name)
    with run.lock.acquire(timeout=5):
        try:
            with suppress(Stopped):
                work(run, float(minutes))
        except TrajFlowError as error:  # the same job would meet it again
            message = message_of(error).replace(f"{run.folder / networks.SUBFOLDER}{os.sep}", "")
            run.update_status(error=message, may_resume=False)
        except OSError as error:
            run.update_status(error=str(error), may_resume=True)
        except Exception as error:
            cause = f"Training ended with a {type(error).__name__}. The details are in {run.log}."
            run.update_status(error=cause, may_resume=True)
            raise


if __name__ == "__main__":
    main(*sys.argv[1:])
