"""`evaluate`: the generated trips and each reference, scored against the real trips."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..data.dataset import TripDataset
from ..data.trips import Trips
from ..errors import Advice, Option, TrajFlowError
from ..files import read_dataset
from ..network import Network
from ..network.reading import check_network_file
from .distances import MEASURES, ExactNeighbourIndex, paired
from .fastest_paths import fastest_paths
from .pairing import are_paired, rows_by_id
from .references import replay, sample_rows, straight_lines
from .report import Report
from .resampling import resample_dataset
from .statistics import SummaryStatistics

MAX_MEASURED = 5_000  # trips of a row whose distances are measured
MAX_NEIGHBOURS = 200_000  # real trips among which the nearest is sought


def evaluate(
    real: Any,
    generated: Any,
    train: Any = None,
    *,
    network: str | Path | Network | None = None,
    profiles: Mapping[str, str] | None = None,
    **reading: Any,
) -> Report:
    """Score generated trips against real ones, beside simple references such as straight lines.

    Args:
        real: Trips that the model has not seen: anything that `read_trips` takes, of any size.
        generated: The trips to score, in any of the same forms.
        train: The training trips. They add two references: other real trips, and a replay of them.
        network: A map's file, or a model's `network`. It adds a reference: the fastest path between the ends.
        profiles: The ways that a mode uses on it, where its name or speed misleads, such as `{"JR": "rail"}`.
        **reading: Options of `read_trips`, for `real` and `train`.

    Example:
        >>> report = evaluate("real.parquet", "generated.parquet", "train.parquet")
        >>> density = report.scores.loc["generated", "density_200m"]
    """
    if profiles and network is None:
        raise TrajFlowError("Profiles say which of a map's ways a mode uses.", Option("network"))
    if isinstance(network, str | Path):
        check_network_file(network)
    reading |= {"network": network}
    real, generated = read_dataset(real, **reading), read_dataset(generated)
    train = None if train is None else read_dataset(train, **reading)
    for name, dataset in {"real": real, "generated": generated, "training": train}.items():
        if dataset is not None and not len(dataset):
            raise TrajFlowError(f"There are no {name} trips to evaluate.")
    rows = {"generated": generated, "straight lines": TripDataset.of([straight_lines(real.ends)])}
    advice = []
    if network is not None:
        rows["fastest path"], share = fastest_paths(real, network, profiles or {})
        if share < 0.95:
            unrouted = f"The map has no way for {1 - share:.0%} of the trips"
            advice.append(Advice(f"{unrouted}, so their fastest path is a straight line."))
    if train is not None:
        rows |= {
            "other real trips": train.take(sample_rows(train.ends, len(generated))),
            "replay of nearest trip": replay(real.ends, train),
        }
    has_pairs = are_paired(generated.ends, real.ends)
    paired_rows = ["straight lines", "fastest path", "replay of nearest trip", *["generated"] * has_pairs]
    distances = _distances(real, rows, paired_rows)
    scores, modes = _scores(real, rows)
    advice += _advice(real.ends, generated.ends, has_pairs, train is not None)
    return Report(scores, distances, modes, advice)


def _scores(real: TripDataset, rows: dict[str, TripDataset]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Density, length and duration, from every trip: a table by row, and one by mode and row."""
    truth = SummaryStatistics.of(real)
    scores, modes = {}, {"real": truth.by_mode(truth)}
    for row, trips in rows.items():
        statistics = SummaryStatistics.of(trips)
        modes[row] = statistics.by_mode(truth)
        over_modes = modes[row][["length", "duration"]].mean(skipna=False)
        scores[row] = {"trips": len(trips), **statistics.density_divergences(truth), **over_modes}
    return (
        pd.DataFrame.from_dict(scores, orient="index").rename_axis("row"),
        pd.concat(modes, names=["row", "mode"]).swaplevel().sort_values("mode", kind="stable"),
    )


def _distances(real: TripDataset, rows: dict[str, TripDataset], paired_rows: list[str]) -> pd.DataFrame:
    """Paired and nearest-neighbour distances, from a sample of each row."""
    neighbours = ExactNeighbourIndex(resample_dataset(real.take(sample_rows(real.ends, MAX_NEIGHBOURS))))
    distances = {}
    for row, trips in rows.items():
        measured = trips.take(sample_rows(trips.ends, MAX_MEASURED))
        paths = resample_dataset(measured)
        for measure in MEASURES:
            distances["nearest", measure, row] = describe_distances(neighbours.nearest(paths, measure)[0])
        if row in paired_rows:
            partners = resample_dataset(real.take(rows_by_id(real.ends, measured.ends)))
            for measure in MEASURES:
                distances["paired", measure, row] = describe_distances(paired(paths, partners, measure))
    order = pd.MultiIndex.from_product(
        [["paired", "nearest"], MEASURES, list(rows)], names=["matching", "measure", "row"]
    )
    return pd.DataFrame.from_dict(distances, orient="index").reindex(order).dropna()


def describe_distances(km: np.ndarray) -> dict[str, float]:
    p10, p25, median, p75, p90 = np.percentile(km, [10, 25, 50, 75, 90])
    return {"median": median, "mean": km.mean(), "iqr": p75 - p25, "p10": p10, "p90": p90}


def _advice(real: Trips, generated: Trips, has_pairs: bool, has_train: bool) -> Iterator[Advice]:
    if real.notes.get("simulated"):
        yield Advice(
            "The trips given as real are simulated: these scores say nothing of quality on real data."
        )
    if len(generated) != len(real):
        yield Advice(
            f"Scores depend on sample size: {len(generated):,} trips are generated and {len(real):,} real."
        )
    if max(len(generated), len(real)) > MAX_MEASURED:
        yield Advice(
            f"Distances are from up to {MAX_MEASURED:,} trips a row to up to {MAX_NEIGHBOURS:,} real ones."
        )
    if missing := sorted(set(real.table["mode"].unique()) - set(generated.table["mode"].unique())):
        yield Advice(
            f"Length and duration have no overall score, as no generated trip is by {', '.join(missing)}.",
            (Option("mode", missing[0], "when generating, if the model has it"),),
        )
    if not has_pairs:
        yield Advice(
            "The generated trips have no paired distances, as they do not answer the real trips' requests.",
            (Option("like", None, "when generating (`Requests.like` in Python)"),),
        )
    if not has_train:
        yield Advice(
            "The training trips would add two references: other real trips, and a replay of them.",
            (Option("train"),),
        )
