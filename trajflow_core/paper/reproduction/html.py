"""An experiment's tables and figures as one HTML page."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ...data.trips import Trips
from ...evaluation.compression import KS
from ...evaluation.html.elements import document, paragraph, picture, section, table, warning
from ...files import read_trips
from . import charts, maps
from .experiment import Experiment, RegionFiles
from .simplified import REAL, SimplifiedTrips
from .tables import SCORES, Table

MODES_SHOWN = 6
PRIVATE = (
    "Not for sharing: the pictures show real trips, and trips with real ends. The CSV tables hold no trip, "
    "but their figures are exact, and outside any guarantee."
)
SIMULATED = "These trips are simulated, so the scores say nothing of quality on real data."


def report_html(folder: Path, experiment: Experiment, rows: pd.DataFrame, tables: dict[str, Table]) -> str:
    main = rows[rows["main"]]
    region_files = [RegionFiles(folder, region) for region in main["region"].unique()]
    real = {files.region: read_trips(files.test) for files in region_files}
    sets = {files.region: {REAL: SimplifiedTrips.of(real[files.region])} for files in region_files}
    for region, recipe in main.loc[~main["reference"], ["region", "method"]].to_numpy():
        sets[region][recipe] = SimplifiedTrips.load(RegionFiles(folder, region).simplified(recipe))
    simulated = any("simulated" in trips.notes for trips in real.values())
    changes = ", ".join(f"{name}={value}" for name, value in experiment.settings.items()) or "none"
    machines = rows["device"] + ", " + rows["jobs"].astype(str) + " at a time"
    summary = (
        f"Each recipe had {experiment.minutes:g} minutes in each region, and answered the same requests: the "
        f"ends, mode and departure of up to {experiment.test_trips:,} test trips. One run each, seed "
        f"{experiment.seed}. Changes to the research recipes: {changes}. "
        f"{experiment.privacy} Jobs ran on {'; '.join(machines.unique())}. "
        "Lower is better throughout, and bold marks the best recipe of a region."
    )
    parts = [
        paragraph(summary),
        *map(warning, [PRIVATE] + [SIMULATED] * simulated),
        *map(_table, tables.values()),
        section("Figures", *(picture(*figure) for figure in _figures(main, real, sets, tables))),
    ]
    return document("The paper's tables and figures on these trips", parts)


def _figures(
    main: pd.DataFrame,
    real: dict[str, Trips],
    sets: dict[str, dict[str, SimplifiedTrips]],
    tables: dict[str, Table],
) -> Iterator[tuple[str, Figure]]:
    modes = {region: _commonest(trips.table["mode"]) for region, trips in real.items()}
    yield "Figure 2a: accuracy as the region grows", charts.accuracy_by_scale(main)
    yield "Figure 2b: a trip's signal under the diffusion's noise", charts.signal_to_noise(real)
    for region, own in sets.items():
        yield f"Figure 4: trips in {region}", maps.side_by_side(own, maps.WHOLE_VIEW)
        yield f"Figure 4: the middle of {region}", maps.side_by_side(own, maps.CLOSE_VIEW)
    for region, own in sets.items():
        yield f"Figure 5: distance by mode in {region}", charts.distance_by_mode(own, modes[region])
    for number, k in enumerate(KS, 6):
        yield f"Figure {number}: harmonizers at K = {k}", maps.reconstructions(list(real.values())[-1], k)
    if "table4" in tables:
        yield "Figure 10: time to generate", charts.sampling_times(tables["table4"].rows)
    for region, own in sets.items():
        shown = {name: own[name] for name in (REAL, "default", "paper") if name in own}
        figure = maps.by_mode(shown if len(shown) > 1 else own, modes[region])
        yield f"Figures 11 and 12: each mode in {region}", figure


def _commonest(modes: pd.Series) -> dict[str, np.ndarray]:
    return {mode: modes.eq(mode).to_numpy() for mode in modes.value_counts().index[:MODES_SHOWN]}


def _table(scored: Table) -> str:
    rows = scored.rows
    best = pd.DataFrame({name: _is_best(rows, name) for name in rows.columns if name in SCORES})
    return section(scored.title, paragraph(scored.note), table(rows, "region", best))


def _is_best(rows: pd.DataFrame, score: str) -> pd.Series:
    trained = rows[score].where(rows["steps"].notna())
    return trained == trained.groupby(rows["region"]).transform("min")
