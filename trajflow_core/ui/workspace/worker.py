"""The process behind a training run: python -m trajflow_core.ui.workspace.worker NAME MINUTES."""

import sys
from contextlib import suppress

from ...errors import TrajFlowError
from ...training.run import Progress
from ...training.train import train
from ..controls import message_of
from . import datasets, models, regions, scores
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

    trips, region = datasets.read(job.data)[0], regions.read(job.region)
    options = {name: getattr(job, name) for name in ("recipe", "seed", "min_people", "privacy", "epsilon")}
    options |= {"region": region.box, "network": job.network and run.folder / job.network}
    model = train(region.select(trips), output, minutes=minutes, progress=report, **options)
    run.update_status(losses=model.card.losses)
    folder = models.add_trained(run.name, output)
    with suppress(TrajFlowError):  # too few trips to hold any out
        scores.measure(folder, trips, job.data)


def main(name: str, minutes: str) -> None:
    run = BackgroundRun(name)
    with run.lock.acquire(timeout=5):
        try:
            with suppress(Stopped):
                work(run, float(minutes))
        except (TrajFlowError, OSError) as error:
            cures = [option.name for option in getattr(error, "options", ())]
            run.update_status(error=message_of(error), options=cures)
        except Exception as error:
            run.update_status(
                error=f"Training ended with a {type(error).__name__}. The app's terminal has the details."
            )
            raise


if __name__ == "__main__":
    main(*sys.argv[1:])
