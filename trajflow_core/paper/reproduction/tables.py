"""From the jobs' results to the paper's tables."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...errors import TrajFlowError
from ...model import RECIPES
from .experiment import STEP_SWEEP_RECIPE, read_json

DENSITIES = ["density_1km", "density_200m", "density_50m"]
NEAREST = [
    *(f"nearest_{measure}_median" for measure in ("dtw", "frechet")),
    *(f"nearest_{m}_{figure}" for m in ("dtw", "frechet") for figure in ("iqr", "p10", "p90", "mean")),
]
PAIRED = ["paired_dtw_median", "paired_frechet_median"]
SCORES = [*DENSITIES, *PAIRED, *NEAREST]
TRAINING = ["epsilon", "trained_minutes", "trained_steps", "width", "train_trips", "test_trips"]
WHOLE_NUMBERS = ["steps", "trained_steps", "width"]


class Table(NamedTuple):
    title: str
    note: str
    rows: pd.DataFrame


def read_results(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every job's rows, from the smallest region to the largest; and the harmonizers' errors."""
    results = [read_json(path) for path in sorted(folder.glob("results/*/*.json"))]
    rows = pd.DataFrame([row for result in results for row in result["rows"]])
    if rows.empty or rows["reference"].all() or not rows["reference"].any():
        raise TrajFlowError(f"Tables need a finished recipe and its references, which {folder} lacks.")
    rows["epsilon"] = rows.get("epsilon", np.nan)  # which results of 0.2.0 lack
    rank = rows["method"].map({name: number for number, name in enumerate(RECIPES)})
    rows = rows.assign(rank=rank).sort_values(["train_trips", "region", "rank", "steps"], ignore_index=True)
    errors = [
        {"region": result["rows"][0]["region"]} | record
        for result in sorted(results, key=lambda result: result["rows"][0]["train_trips"])
        for record in result.get("compression", [])
    ]
    return rows.astype(dict.fromkeys(WHOLE_NUMBERS, "Int64") | {"epsilon": "float"}), pd.DataFrame(errors)


def tables_of(rows: pd.DataFrame, errors: pd.DataFrame) -> dict[str, Table]:
    """The tables that these results can fill, by the names of their files."""
    main, swept = rows[rows["main"]], rows[rows["method"].isin(["default", "paper", STEP_SWEEP_RECIPE])]
    names = ["region", "method", "steps"]
    shown = [*names, "budget_minutes", *SCORES, *TRAINING]
    timings = swept.assign(seconds_per_trip=swept["sampling_seconds"] / swept["test_trips"])
    timed = ["seconds_per_trip", "sampling_seconds", "total_seconds", "test_trips", "width"]
    tables = {
        "comparison": Table(
            "The default against the best research recipe",
            "Excess is a score less that of the best reference row. The aim is reached if the default's is "
            "at most half of the other's, or no higher where the other is itself below the reference.",
            comparison(main),
        ),
        "table1": Table(
            "Table 1: every recipe in every region",
            "Density is Jensen-Shannon divergence in nats, by cell size. Distances are km: paired, to the "
            "real trip with the same request, and to the nearest test trip, as in the paper. Fréchet is "
            "continuous. Nearest distances reward straight lines, and density rewards replay. "
            "A recipe with no epsilon has no privacy guarantee.",
            main[shown],
        ),
        "table2": Table(
            "Table 2: what each harmonizer loses",
            "Kilometres from a test trip to its reconstruction from K points: means, then medians.",
            errors,
        ),
        "table3": Table(
            "Table 3: diffusion by its number of steps",
            "One diffusion model in each region, sampled by DDIM, beside the flows.",
            swept[shown],
        ),
        "table4": Table(
            "Table 4: time to generate",
            "Sampling is the whole of generating; the total adds scoring. "
            "Jobs that ran at once shared the machine, which lengthens every time.",
            timings[[*names, *timed, "device", "threads", "jobs"]],
        ),
    }
    if not swept["method"].eq(STEP_SWEEP_RECIPE).any():
        del tables["table3"]
    return {name: table for name, table in tables.items() if len(table.rows)}


def comparison(main: pd.DataFrame) -> pd.DataFrame:
    """For each region and score: the best reference, the default, and the best research recipe."""
    found = []
    for region, rows in main.set_index("method").groupby("region", sort=False):
        references, others = rows[rows["reference"]], rows[rows["research"].eq(True)]
        if "default" not in rows.index or references.empty or others.empty:
            continue
        for score in [*DENSITIES, "paired_frechet_median"]:
            floor, default, other = references[score].min(), rows[score]["default"], others[score].min()
            ours, theirs = default - floor, other - floor
            found.append(
                {
                    "region": region,
                    "score": score,
                    "best_reference": references[score].idxmin(),
                    "best_other": others[score].idxmin(),
                    "reference": floor,
                    "default": default,
                    "other": other,
                    "default_excess": ours,
                    "other_excess": theirs,
                    "excess_ratio": ours / theirs if theirs > 0 else np.nan,
                    "reached": "yes" if ours <= min(theirs / 2, theirs) else "no",
                    "budget_minutes": rows["budget_minutes"]["default"],
                }
            )
    return pd.DataFrame(found)
