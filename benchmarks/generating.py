"""Time the default recipe against the paper's U-Net, and RDP to K against shapely with bisection.

python benchmarks/generating.py [MODEL TRIPS]
"""

import argparse
import time

import numpy as np
import shapely

from trajflow_core import Requests, load_model, read_trips, simulate, train
from trajflow_core.compiled import THREADS
from trajflow_core.harmonize import Paths, rdp_keypoints
from trajflow_core.model.journeys import Journeys

K = 10


def rate(count, function, *arguments, **options):
    """Items a second, in the best of three runs."""
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        function(*arguments, **options)
        seconds.append(time.perf_counter() - start)
    return count / min(seconds)


def bisected(points):
    """The paper's way to K points, with every line in one shapely call a round."""
    lines = shapely.linestrings(points.real, points.imag)
    low, high = np.zeros(len(lines)), shapely.length(lines)
    waiting = np.arange(len(lines))
    for _ in range(30):
        tolerance = (low[waiting] + high[waiting]) / 2
        sizes = shapely.get_num_points(shapely.simplify(lines[waiting], tolerance, preserve_topology=False))
        low[waiting[sizes > K]], high[waiting[sizes < K]] = tolerance[sizes > K], tolerance[sizes < K]
        waiting = waiting[sizes != K]


def against_shapely(trips):
    points = Paths.of(trips).evenly_spaced(120)
    ours, theirs = (
        rate(len(points), rdp_keypoints, Paths.through(points), K),
        rate(len(points), bisected, points),
    )
    print(
        f"RDP of 120 points to {K}: {1e6 / ours:.1f} us a trip; "
        f"shapely {1e6 / theirs:.0f} us ({ours / theirs:.0f} times)"
    )


def against_the_paper(model, trips):
    # Speed does not depend on the weights, so the U-Net gets the least training there is.
    paper = train(trips.take(slice(50)), recipe="paper", minutes=1e-3, settings={"batch": 8})
    theirs = rate(256, paper.generate, Requests.like(trips.take(slice(256))))
    journeys, random = Journeys.of(trips, model.modes), np.random.default_rng(0)
    rates = {
        "The paper's recipe at full width": theirs,
        "The flow alone, without guidance": rate(
            len(trips), model.recipe.flow.sample, journeys, random, 10, 1
        ),
        "Finished default trips": rate(20_000, model.generate, 20_000),
    }
    for name, ours in rates.items():
        print(f"{name}: {ours:,.0f} trips/s ({ours / theirs:.0f} times)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="central-tokyo")
    parser.add_argument("trips", nargs="?", help="default: simulated trips in Central Tokyo")
    arguments = parser.parse_args()
    trips = read_trips(arguments.trips) if arguments.trips else simulate(5000, region="central-tokyo")
    print(f"{THREADS} threads, {len(trips):,} trips")
    against_shapely(trips)
    against_the_paper(load_model(arguments.model), trips)
