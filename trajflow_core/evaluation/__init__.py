"""Scores of generated trips against real ones, beside what simple references score."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from .. import earth
from ..errors import TrajFlowError
from ..trips import Trips
from .census import Census
from .compression import compression
from .distances import MEASURES, Neighbours, paired
from .paths import paths_of
from .references import replay, sample, straight_lines
from .report import Report

__all__ = ["Report", "compression", "evaluate"]

MAX_MEASURED = 5_000  # trips of a row whose distances are measured
MAX_NEIGHBOURS = 200_000  # real trips among which the nearest is sought


def evaluate(real: Trips, generated: Trips, train: Trips | None = None) -> Report:
    """Score `generated` against `real` trips that the model has not seen.

    Straight lines are scored too, and with `train`, other real trips and a replay of the training set.
    """
    for name, trips in {"real": real, "generated": generated, "training": train}.items():
        if trips is not None and not len(trips):
            raise TrajFlowError(f"There are no {name} trips to evaluate.")
    rows = {"generated": generated, "straight lines": straight_lines(real)}
    if train is not None:
        rows |= {
            "other real trips": sample(train, len(generated)),
            "replay of nearest trip": replay(real, train),
        }
    pairable = {"straight lines", "replay of nearest trip"} | (
        {"generated"} if answers(generated, real) else set()
    )

    truth, neighbours = Census.of(real), Neighbours(paths_of(sample(real, MAX_NEIGHBOURS)))
    scores, distances, modes = {}, {}, {"real": truth.by_mode(truth)}
    for row, trips in rows.items():
        census = Census.of(trips)
        modes[row] = census.by_mode(truth)
        gaps = modes[row][["length", "duration"]].mean(skipna=False)
        scores[row] = {"trips": len(trips), **census.density_gaps(truth), **gaps}
        measured = sample(trips, MAX_MEASURED)
        paths = paths_of(measured)
        partners = paths_of(real.take(rows_in(real, measured))) if row in pairable else None
        for measure in MEASURES:
            distances["nearest", measure, row] = spread(neighbours.nearest(paths, measure)[0])
            if partners is not None:
                distances["paired", measure, row] = spread(paired(paths, partners, measure))

    order = pd.MultiIndex.from_product(
        [["paired", "nearest"], MEASURES, list(rows)], names=["matching", "measure", "row"]
    )
    return Report(
        pd.DataFrame.from_dict(scores, orient="index").rename_axis("row"),
        pd.DataFrame.from_dict(distances, orient="index").reindex(order).dropna(),
        pd.concat(modes, names=["row", "mode"]).swaplevel().sort_values("mode", kind="stable"),
        list(caveats(real, generated, train)),
    )


def rows_in(real: Trips, trips: Trips) -> np.ndarray:
    """Where each trip's id stands among the real ones; -1 if nowhere."""
    return pd.Index(real.table["trip_id"]).get_indexer(pd.Index(trips.table["trip_id"]))


def answers(generated: Trips, real: Trips) -> bool:
    """Whether the trips answer the real ones' requests, rather than being numbered alike by chance."""
    rows = rows_in(real, generated)
    if (rows < 0).any():
        return False
    own, theirs = generated.first, real.first[rows]
    moved = earth.distance(generated.lat[own], generated.lon[own], real.lat[theirs], real.lon[theirs])
    return bool(np.mean((moved < 50) | (np.abs(generated.time[own] - real.time[theirs]) < 1)) > 0.5)


def spread(km: np.ndarray) -> dict[str, float]:
    p10, p25, median, p75, p90 = np.percentile(km, [10, 25, 50, 75, 90])
    return {"median": median, "mean": km.mean(), "iqr": p75 - p25, "p10": p10, "p90": p90}


def caveats(real: Trips, generated: Trips, train: Trips | None) -> Iterator[str]:
    if real.notes.get("simulated"):
        yield "The trips given as real are simulated: these scores say nothing of quality on real data."
    if len(generated) != len(real):
        yield f"Scores depend on sample size: {len(generated):,} trips are generated and {len(real):,} real."
    if max(len(generated), len(real)) > MAX_MEASURED:
        yield f"Distances are from up to {MAX_MEASURED:,} trips a row to up to {MAX_NEIGHBOURS:,} real ones."
    if missing := sorted(set(real.table["mode"].unique()) - set(generated.table["mode"].unique())):
        yield f"Length and duration have no overall score, as no generated trip is by {', '.join(missing)}."
    if not answers(generated, real):
        yield "The generated trips have no paired distances: make them with `generate --like REAL` for those."
    if train is None:
        yield "Give the training trips (--train) to compare with other real trips and with replaying them."
