"""Scores of generated trips against real ones, beside what simple references score."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..data.dataset import TripDataset
from ..data.trips import Trips
from ..errors import TrajFlowError
from ..files import read_dataset
from ..geo import earth
from .census import Census
from .compression import compression
from .distances import MEASURES, Neighbours, paired
from .paths import paths_in
from .references import replay, sample, straight_lines
from .report import Report

__all__ = ["Report", "compression", "evaluate"]

MAX_MEASURED = 5_000  # trips of a row whose distances are measured
MAX_NEIGHBOURS = 200_000  # real trips among which the nearest is sought


def evaluate(real: Any, generated: Any, train: Any = None, **reading: Any) -> Report:
    """Score `generated` against `real` trips that the model has not seen.

    Each is anything that `read_trips` takes, of any size; `reading` applies to `real` and `train`.
    Straight lines are scored too, and with `train`, other real trips and a replay of the training set.
    """
    for name, trips in {"real": real, "generated": generated, "training": train}.items():
        if isinstance(trips, Trips) and not len(trips):
            raise TrajFlowError(f"There are no {name} trips to evaluate.")
    real, generated = read_dataset(real, **reading), read_dataset(generated)
    rows = {"generated": generated, "straight lines": read_dataset(straight_lines(real))}
    if train is not None:
        train = read_dataset(train, **reading)
        rows |= {
            "other real trips": sample(train, len(generated)),
            "replay of nearest trip": replay(real.ends, train),
        }
    answered = answers(generated.ends, real.ends)
    pairable = ["straight lines", "replay of nearest trip", *["generated"] * answered]
    distances = distances_from(real, rows, pairable)
    scores, modes = gaps_from(real, rows)
    return Report(
        scores, distances, modes, list(caveats(real.ends, generated.ends, answered, train is not None))
    )


def gaps_from(real: TripDataset, rows: dict[str, TripDataset]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The figures that rest on every trip: by row, and by mode and row."""
    truth = Census.of(real)
    scores, modes = {}, {"real": truth.by_mode(truth)}
    for row, trips in rows.items():
        census = Census.of(trips)
        modes[row] = census.by_mode(truth)
        gaps = modes[row][["length", "duration"]].mean(skipna=False)
        scores[row] = {"trips": len(trips), **census.density_gaps(truth), **gaps}
    return (
        pd.DataFrame.from_dict(scores, orient="index").rename_axis("row"),
        pd.concat(modes, names=["row", "mode"]).swaplevel().sort_values("mode", kind="stable"),
    )


def distances_from(real: TripDataset, rows: dict[str, TripDataset], pairable: list[str]) -> pd.DataFrame:
    """The figures that rest on a sample of each row."""
    neighbours, distances = Neighbours(paths_in(sample(real, MAX_NEIGHBOURS))), {}
    for row, trips in rows.items():
        measured = sample(trips, MAX_MEASURED)
        paths = paths_in(measured)
        for measure in MEASURES:
            distances["nearest", measure, row] = spread(neighbours.nearest(paths, measure)[0])
        if row in pairable:
            partners = paths_in(real.take(rows_in(real.ends, measured.ends)))
            for measure in MEASURES:
                distances["paired", measure, row] = spread(paired(paths, partners, measure))
    order = pd.MultiIndex.from_product(
        [["paired", "nearest"], MEASURES, list(rows)], names=["matching", "measure", "row"]
    )
    return pd.DataFrame.from_dict(distances, orient="index").reindex(order).dropna()


def rows_in(real: Trips, trips: Trips) -> np.ndarray:
    """Where each trip's id stands among the real ones; -1 if nowhere."""
    ids, real_ids = (pa.array(side.table["trip_id"].astype("str")) for side in (trips, real))
    return pc.index_in(ids, real_ids).fill_null(-1).to_numpy()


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


def caveats(real: Trips, generated: Trips, answered: bool, with_train: bool) -> Iterator[str]:
    if real.notes.get("simulated"):
        yield "The trips given as real are simulated: these scores say nothing of quality on real data."
    if len(generated) != len(real):
        yield f"Scores depend on sample size: {len(generated):,} trips are generated and {len(real):,} real."
    if max(len(generated), len(real)) > MAX_MEASURED:
        yield f"Distances are from up to {MAX_MEASURED:,} trips a row to up to {MAX_NEIGHBOURS:,} real ones."
    if missing := sorted(set(real.table["mode"].unique()) - set(generated.table["mode"].unique())):
        yield f"Length and duration have no overall score, as no generated trip is by {', '.join(missing)}."
    if not answered:
        yield "The generated trips have no paired distances: make them with `generate --like REAL` for those."
    if not with_train:
        yield "Give the training trips (--train) to compare with other real trips and with replaying them."
