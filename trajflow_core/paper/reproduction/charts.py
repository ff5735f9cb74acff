"""Counterparts of the paper's Figures 2, 5 and 10."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from ...data.trips import Trips
from ...geo import earth
from ...geo.paths import Paths
from ...model import RECIPES
from ..diffusion import SIGNAL
from .simplified import REAL, SimplifiedTrips

COLOURS = {REAL: "#222222"} | {
    name: colormaps["tab20"](2 * number % 20 + number // 10) for number, name in enumerate(RECIPES)
}
BY_SCALE = {
    "density_1km": "Density divergence, 1 km cells",
    "nearest_dtw_median": "Median DTW to the nearest, km",
    "paired_frechet_median": "Median paired Fréchet, km",
}


def accuracy_by_scale(main: pd.DataFrame) -> Figure:
    figure, regions = Figure((13, 4), layout="constrained"), pd.Index(main["region"].unique())
    for axes, (score, title) in zip(figure.subplots(1, len(BY_SCALE)), BY_SCALE.items(), strict=True):
        for method, rows in main[~main["reference"]].groupby("method", sort=False):
            x = regions.get_indexer(pd.Index(rows["region"]))
            axes.plot(x, rows[score], "o-", color=COLOURS[str(method)], label=method)
        axes.set(title=title, yscale="log", xlim=(-0.4, len(regions) - 0.6))
        axes.set_xticks(range(len(regions)), regions)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper")
    return figure


def signal_to_noise(real: Mapping[str, Trips]) -> Figure:
    """The variance within the median trip, in units of its region's, over that of the noise."""
    figure = Figure((8, 4), layout="constrained")
    axes, odds = figure.subplots(), (SIGNAL / (1 - SIGNAL)).numpy()
    axes.plot(odds, "--", color=COLOURS[REAL], label="each trip normalised alone")
    for region, trips in real.items():
        curves = Paths.of(trips).evenly_spaced(32)
        whole = earth.wrapped(curves - curves[0, 0]).var() + 1
        axes.plot(odds * np.median(curves.var(axis=1)) / whole, label=f"map coordinates of {region}")
    axes.axhline(1, color="grey", linewidth=0.5)
    axes.set(yscale="log", xlabel="Noise level", ylabel="Signal to noise")
    axes.legend()
    return figure


def distance_by_mode(sets: Mapping[str, SimplifiedTrips], modes: Mapping[str, np.ndarray]) -> Figure:
    """`modes` holds a mask of the trips for each mode."""
    figure = Figure((13, 1.2 + 0.24 * len(sets)), layout="constrained")
    for axes, mode in zip(figure.subplots(1, len(modes), sharey=True, squeeze=False)[0], modes, strict=True):
        means = np.array([simplified.km[modes[mode]].mean() for simplified in sets.values()])
        bars = axes.barh(list(sets), means, color=[COLOURS[name] for name in sets])
        axes.bar_label(bars, fmt="%.1f", padding=2)
        axes.axvline(sets[REAL].km[modes[mode]].mean(), color=COLOURS[REAL], linewidth=0.7)
        axes.set_title(mode, parse_math=False)
        axes.set(xlabel="Mean km", xlim=(0, 1.25 * means.max() + 0.01))
    axes.invert_yaxis()
    return figure


def sampling_times(timings: pd.DataFrame) -> Figure:
    regions = timings.groupby("region", sort=False)
    figure = Figure((13, 3), layout="constrained")
    for axes, (region, rows) in zip(figure.subplots(1, len(regions), squeeze=False)[0], regions, strict=True):
        names = rows["method"] + ", " + rows["steps"].astype(str) + " steps"
        bars = axes.barh(names, 1000 * rows["seconds_per_trip"], color=[COLOURS[m] for m in rows["method"]])
        axes.bar_label(bars, fmt="%.2f", padding=2)
        axes.set(title=str(region), xlabel="Milliseconds a trip", xmargin=0.25)
        axes.invert_yaxis()
    return figure
