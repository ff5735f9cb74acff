"""A plain verdict on each figure, against what real trips score and the noise of the samples."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from .histograms import ALL_MODES

WITHIN_NOISE, CLOSE, OFF = "within noise", "close", "off"
DEVIATIONS = 3  # standard deviations that count as noise
CHANCE, OTHER_REAL = "chance", "other real trips"
LEGEND = (
    f"A figure is “{WITHIN_NOISE}” if these samples cannot show it to be worse than its reference, "
    f"“{CLOSE}” if it is worse by little, and otherwise “{OFF}”. Chance is what the real and generated "
    "trips score when they are shuffled together. More trips give less noise, and so stricter verdicts."
)


class Criterion(NamedTuple):
    tolerance: float  # above the reference, that is still close
    finding: str  # has a place for the score
    number: str = "{:.1%}"
    two_sided: bool = False  # too low is as wrong as too high


CRITERIA = {
    "route_shares": Criterion(0.1, "Between busy zones, the worst route's share is out by {} of the trips"),
    "volumes": Criterion(0.1, "Volumes on busy streets are out by {}"),
    "vehicle_km": Criterion(0.1, "The total distance, for as many trips, is out by {}"),
    "length": Criterion(0.1, "The mix of short and long trips is out by about {}"),
    "duration": Criterion(0.1, "The durations of trips are out by about {}"),
    "reversals": Criterion(0.05, "The share that turn back on themselves differs by {}", "{:+.1%}", True),
    "off_mode": Criterion(0.05, "The share that leave their mode's ways differs by {}", "{:+.1%}"),
    "auc": Criterion(0.1, "A classifier tells them from real trips with an AUC of {}", "{:.2f}"),
    "copies": Criterion(0.15, "{} single out one training trip"),
}


def verdicts(
    scores: pd.DataFrame, chance: pd.DataFrame, deviation: pd.DataFrame, other_real: pd.DataFrame | None
) -> pd.DataFrame:
    """By mode and figure, from tables of modes by figures. What other real trips score outranks chance."""
    other_real = scores * np.nan if other_real is None else other_real
    is_real = other_real.notna()
    columns = {
        "score": scores,
        "reference": other_real.where(is_real, chance),
        # Other real trips are a sample too, with noise of their own.
        "noise": DEVIATIONS * deviation * np.where(is_real, 2**0.5, 1),
    }
    table = pd.DataFrame({name: column.stack() for name, column in columns.items()})
    table["against"] = np.where(is_real.stack(), OTHER_REAL, CHANCE)
    table = table.rename_axis(["mode", "figure"]).dropna()
    criteria = pd.DataFrame(CRITERIA.values(), list(CRITERIA)).reindex(table.index, level="figure")
    excess, tolerance = table["score"] - table["reference"], criteria["tolerance"]
    excess = excess.mask(criteria["two_sided"], excess.abs())
    return table.assign(
        verdict=np.select([excess <= table["noise"] + 1e-9, excess <= tolerance], [WITHIN_NOISE, CLOSE], OFF)
    )


def findings(table: pd.DataFrame) -> list[tuple[str, str]]:
    """For all modes together, each verdict and a sentence on it, the worst first. None names a mode."""
    found = []
    for (mode, figure), (score, reference, noise, against, verdict) in zip(
        table.index, table.to_numpy(), strict=True
    ):
        if mode == ALL_MODES:
            _, finding, number, _ = CRITERIA[figure]
            beside = f"{against}: {number.format(reference)}; noise: {number.format(noise).lstrip('+')}"
            found.append((verdict, f"{finding.format(number.format(score))} ({beside})."))
    return sorted(found, key=lambda one: [OFF, CLOSE, WITHIN_NOISE].index(one[0]))


def by_mode(table: pd.DataFrame) -> pd.DataFrame:
    """Each mode's verdicts and scores as text, with a column for each figure. Empty for a single mode."""
    table = table[table.index.get_level_values("mode") != ALL_MODES]
    if table.index.get_level_values("mode").nunique() < 2:
        return pd.DataFrame()
    cells = (table["verdict"] + table["score"].map(" ({:.2f})".format)).unstack()
    return cells.filter(list(CRITERIA)).fillna("-").rename_axis(columns=None)
