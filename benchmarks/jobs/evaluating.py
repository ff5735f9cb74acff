"""`evaluate`, of 10,000 generated trips against the city's 200,000, beside version 0.2.0, on every core."""

import json
import sys
from collections.abc import Iterator

import numpy as np

from ..inputs import Setup
from ..measuring import Measurement, Results, call, command, timed
from ..rows import Row, speedup_row

SCORES = ("density_50m", "density_200m", "density_1km", "length", "duration")  # those that 0.2.0 gives


def run(setup: Setup) -> Iterator[Row]:
    count, generated = setup.count(10_000), setup.scratch("evaluating") / "generated.parquet"
    command("generate", setup.default_model(), "-n", count, "-o", generated).checked()
    files, what = (setup.trips("train"), generated), f"{count:,} against {setup.count(200_000):,}"
    ours = call(evaluate, *files).checked()
    if not setup.earlier:
        yield Row(what, ours, "no peer: give --earlier")
        return
    theirs = call(evaluate, *files, setup.earlier).checked()
    same = np.allclose(figures(ours), figures(theirs), rtol=1e-6)
    yield Row(f"0.2.0, {what}", theirs)
    result = f"{len(figures(ours))} figures compared"
    yield speedup_row(f"TrajFlow, {what}", ours, theirs.seconds / ours.seconds, 3, result, same)


def figures(measure: Measurement) -> list[float]:
    """Of the generated trips. The reference rows have other definitions than in 0.2.0."""
    report = measure.results["report"]
    nearest = (rows["generated"].values() for rows in report["distances"]["nearest"].values())
    return [report["scores"]["generated"][name] for name in SCORES] + [km for row in nearest for km in row]


def evaluate(real: str, generated: str, checkout: str | None = None) -> Results:
    if checkout:
        sys.path.insert(0, checkout)
    import trajflow_core as api

    assert api.__file__.startswith(checkout or "")
    few = api.read_trips(generated).take(slice(50))
    api.evaluate(few, few)  # imports, and loads the kernels
    seconds, report = timed(lambda: api.evaluate(real, generated))
    return {"seconds": seconds, "report": json.loads(report.to_json())}
