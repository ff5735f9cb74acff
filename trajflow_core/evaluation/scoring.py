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
from .comparison import compare
from .density import divergence
from .distances import MEASURES, paired
from .fastest_paths import fastest_paths
from .histograms import ALL_MODES
from .neighbours import ExactNeighbourIndex
from .pairing import are_paired, rows_by_id
from .references import replay, sample_rows, straight_lines
from .report import Report
from .resampling import length_km, resample_dataset
from .samples import MAX_SAMPLED
from .statistics import SummaryStatistics, demand_of
from .verdicts import OTHER_REAL, verdicts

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
    """Score generated trips against real ones, beside simple references, with verdicts on the main figures.

    Args:
        real: Trips that the model has not seen: anything that `read_trips` takes, of any size.
        generated: The trips to score, in any of the same forms.
        train: The training trips. They add two references, other real trips and a replay of them, and
            the figures off_mode and copies.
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
    has_pairs = are_paired(generated.ends, real.ends)
    rows, advice = _rows(real, generated, train, has_pairs, network, profiles or {})
    paired_rows = [row for row in rows if has_pairs and row != OTHER_REAL]
    distances, frechet = _distances(real, rows, paired_rows)
    scores, modes = _scores(real, rows, [row for row in rows if row not in paired_rows])
    comparisons, shares = compare(real, rows, train)
    figures = {row: comparison.figures() for row, comparison in comparisons.items()}
    # Lengths and durations have been scored already, on every trip.
    by_mode = pd.concat(figures, names=["row", "mode"]).swaplevel().drop(columns=["length", "duration"])
    own = comparisons["generated"]
    return Report(
        scores.join(by_mode.loc[ALL_MODES]).join(frechet),
        distances,
        modes.join(shares).join(by_mode),
        advice + list(_advice(real.ends, generated.ends, has_pairs, train is not None)),
        verdicts(
            figures["generated"], *own.by_chance(has_pairs), None if has_pairs else figures.get(OTHER_REAL)
        ),
        own.routes(),
    )


def _rows(
    real: TripDataset,
    generated: TripDataset,
    train: TripDataset | None,
    has_pairs: bool,
    network: str | Path | Network | None,
    profiles: Mapping[str, str],
) -> tuple[dict[str, TripDataset], list[Advice]]:
    """The generated trips and the references, none of which is given real ends unless they were too."""
    given, straight, fastest = (
        (real, "straight lines", "fastest path")
        if has_pairs
        else (generated, "own ends, straight", "own ends, fastest path")
    )
    rows, advice = {"generated": generated, straight: TripDataset.of([straight_lines(given.ends)])}, []
    if network is not None:
        rows[fastest], share = fastest_paths(given, network, profiles)
        if share < 0.95:
            unrouted = f"The map has no way for {1 - share:.0%} of the trips"
            advice.append(Advice(f"{unrouted}, so their fastest path is a straight line."))
    if train is not None:
        rows[OTHER_REAL] = train.take(sample_rows(train.ends, len(generated)))
        if has_pairs:
            rows["replay of nearest trip"] = replay(real.ends, train)
    return rows, advice


def _scores(
    real: TripDataset, rows: dict[str, TripDataset], populations: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Density, length, duration and demand, from every trip: a table by row, and one by mode and row."""
    truth, demand = SummaryStatistics.of(real), demand_of(real.ends, real.ends.clock)
    scores, modes = {}, {"real": truth.by_mode(truth)}
    for row, trips in rows.items():
        statistics = SummaryStatistics.of(trips)
        modes[row] = statistics.by_mode(truth)
        over_modes = modes[row][["length", "duration"]].mean(skipna=False)
        own = demand_of(trips.ends, real.ends.clock) if row in populations else {}
        scores[row] = {
            "trips": len(trips),
            **statistics.density_divergences(truth),
            **{name: divergence(demand[name], own[name]) if own else np.nan for name in demand},
            **over_modes,
        }
    return (
        pd.DataFrame.from_dict(scores, orient="index").rename_axis("row"),
        pd.concat(modes, names=["row", "mode"]).swaplevel().sort_values("mode", kind="stable"),
    )


def _distances(
    real: TripDataset, rows: dict[str, TripDataset], paired_rows: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Paired and nearest-neighbour distances, from a sample of each row; and by row, the headline ones."""
    neighbours = ExactNeighbourIndex(resample_dataset(real.take(sample_rows(real.ends, MAX_NEIGHBOURS))))
    distances, frechet = {}, pd.DataFrame(np.nan, list(rows), ["frechet_km", "frechet_long_km"])
    for row, trips in rows.items():
        measured = trips.take(sample_rows(trips.ends, MAX_MEASURED))
        paths = resample_dataset(measured)
        for measure in MEASURES:
            distances["nearest", measure, row] = describe_distances(neighbours.nearest(paths, measure)[0])
        if row in paired_rows:
            partners = resample_dataset(real.take(rows_by_id(real.ends, measured.ends)))
            km = {measure: paired(paths, partners, measure) for measure in MEASURES}
            distances |= {("paired", measure, row): describe_distances(km[measure]) for measure in MEASURES}
            apart, length = km["discrete_frechet"], length_km(partners)
            frechet.loc[row] = np.median(apart), np.median(apart[length >= np.quantile(length, 0.9)])
    order = pd.MultiIndex.from_product(
        [["paired", "nearest"], MEASURES, list(rows)], names=["matching", "measure", "row"]
    )
    return pd.DataFrame.from_dict(distances, orient="index").reindex(order).dropna(), frechet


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
    if max(len(generated), len(real)) > MAX_SAMPLED:
        yield Advice(f"The verdicts and their figures are from up to {MAX_SAMPLED:,} trips a row.")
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
            "The training trips would add other real trips as a reference, and two more figures.",
            (Option("train"),),
        )
