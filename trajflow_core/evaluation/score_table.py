"""The main figures of one or more evaluations in one table, and what each means."""

from collections.abc import Mapping

import pandas as pd

from .report import Report

# The heading, and the name in `Report.scores` and the meaning.
COLUMNS = {
    "Density 50 m": (
        "density_50m",
        "Do the trips use the same streets? 0 is the same map, and 0.69 no cell in common.",
    ),
    "Density 200 m": (
        "density_200m",
        "The same, block by block. Each density is a Jensen-Shannon divergence, in nats.",
    ),
    "Density 1 km": ("density_1km", "The same, district by district."),
    "Route shares": (
        "route_shares",
        "Between busy zones, the most that a route's share is out. 0.1 is ten points.",
    ),
    "Volumes": ("volumes", "Do as many trips pass each busy place? 0.1 is 10% off."),
    "Vehicle km": ("vehicle_km", "Is the distance travelled per trip the same? 0.1 is 10% off."),
    "Length": ("length", "Are trips of each mode as long as the real ones? 0.1 is about 10% off."),
    "Duration": ("duration", "Do they take as long? 0.1 is about 10% off."),
    "Reversals": (
        "reversals",
        "How much greater a share of the trips turn back on themselves, in the worst mode.",
    ),
    "Off mode": ("off_mode", "The same for trips that leave the ways which their mode took in training."),
    "AUC": (
        "auc",
        "Can a classifier tell them from real trips by pace, turns and detour? 0.5 is not at all.",
    ),
    "Copies": (
        "copies",
        "The share that are far nearer to one training trip than to any other. Real trips: 0.05.",
    ),
    "OD": ("od_2km", "Do trips join the same pairs of 2 km zones? A divergence, as the densities are."),
    "Place and hour": ("place_hour", "Do they leave each zone at the same times of day? Also a divergence."),
    "Fréchet km": (
        "frechet_km",
        "How far the typical trip strays, at its worst, from the real one with its ends.",
    ),
    "Long Fréchet km": ("frechet_long_km", "The same for the longest tenth of the trips."),
    "DTW km": (
        "paired",
        "The distances between those two trips, added up over 120 or more points along the way.",
    ),
    "Nearest DTW km": (
        "nearest",
        "The same to whichever real trip is closest, as in the paper. Straight lines do well.",
    ),
}
FIGURES = {heading: meaning for heading, (_, meaning) in COLUMNS.items()}
REFERENCES = {
    "straight lines": "Each real trip's ends, joined: what knowing nothing of the place scores.",
    "fastest path": "The same ends, joined by the fastest path on the map: what a route planner scores.",
    "own ends, straight": "Each generated trip's ends, joined: what the population scores with no routes.",
    "own ends, fastest path": "Those ends, joined by the fastest path on the map.",
    "other real trips": "Training trips, with ends of their own: what a perfect population scores.",
    "replay of nearest trip": "Copies of training trips: what giving away the private data scores.",
}


def score_table(reports: Mapping[str, Report]) -> pd.DataFrame:
    """A row for each named report's generated trips, and then the first one's references."""
    tables = [_figures(report) for report in reports.values()]
    generated = pd.concat([table.loc[["generated"]] for table in tables]).set_axis(list(reports))
    table = pd.concat([generated, tables[0].drop("generated")])
    return table.dropna(axis="columns", how="all").reset_index(names="Trips")


def meanings(table: pd.DataFrame) -> dict[str, str]:
    """A sentence on each of the table's figures and reference rows."""
    figures = {heading: meaning for heading, meaning in FIGURES.items() if heading in table}
    return figures | {row.capitalize(): REFERENCES[row] for row in table["Trips"] if row in REFERENCES}


def _figures(report: Report) -> pd.DataFrame:
    dtw = report.distances["median"].xs("dtw", level="measure").unstack("matching")
    scores = report.scores.join(dtw).reindex(columns=[name for name, _ in COLUMNS.values()])
    return scores.set_axis(list(COLUMNS), axis="columns")
