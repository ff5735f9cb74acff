"""The main figures of one or more evaluations in one table, and what each means."""

from collections.abc import Mapping

import pandas as pd

from .report import Report

FIGURES = {
    "Density 50 m": "Do the trips use the same streets? 0 is the same map, and 0.69 no cell in common.",
    "Density 200 m": "The same, block by block. Each density is a Jensen-Shannon divergence, in nats.",
    "Density 1 km": "The same, district by district.",
    "Length": "Are trips of each mode as long as the real ones? 0.1 is about 10% off.",
    "Duration": "Do they take as long? 0.1 is about 10% off.",
    "Fréchet km": "How far the typical trip strays, at its worst, from the real one with its ends, if any.",
    "DTW km": "The distances between those two trips, added up over 120 or more points along the way.",
    "Nearest DTW km": "The same to whichever real trip is closest, as in the paper. Straight lines do well.",
}
REFERENCES = {
    "straight lines": "Each real trip's ends, joined: what knowing nothing of the place scores.",
    "fastest path": "The same ends, joined by the fastest path on the map: what a route planner scores.",
    "other real trips": "Training trips, with ends of their own: what a perfect population scores.",
    "replay of nearest trip": "Copies of training trips: what giving away the private data scores.",
}
SCORES = ["density_50m", "density_200m", "density_1km", "length", "duration"]
DISTANCES = [("paired", "continuous_frechet"), ("paired", "dtw"), ("nearest", "dtw")]


def score_table(reports: Mapping[str, Report]) -> pd.DataFrame:
    """A row for each named report's generated trips, and then the first one's references."""
    tables = [_figures(report) for report in reports.values()]
    generated = pd.concat([table.loc[["generated"]] for table in tables]).set_axis(list(reports))
    return pd.concat([generated, tables[0].drop("generated")]).reset_index(names="Trips")


def meanings(table: pd.DataFrame) -> dict[str, str]:
    """A sentence on each of the table's figures and reference rows."""
    return FIGURES | {row.capitalize(): REFERENCES[row] for row in table["Trips"] if row in REFERENCES}


def _figures(report: Report) -> pd.DataFrame:
    medians = report.distances["median"].unstack(["matching", "measure"])
    columns = [report.scores[name] for name in SCORES] + [medians[name] for name in DISTANCES]
    return pd.DataFrame(dict(zip(FIGURES, columns, strict=True))).loc[report.scores.index]
