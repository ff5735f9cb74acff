"""The comparison's maps and histograms. The app uses the same colours."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from ...data.trips import Trips
from ..histograms import QUANTITIES

# Brown and purple: told apart by colour-blind readers, and no mode's.
COLOURS = {"Real": "#B07D2B", "Generated": "#7C5CD6"}
MAP_POINTS = 280  # across one map


def density_maps(cells: pd.DataFrame) -> Figure:
    """Real, generated, and their difference, over the area where most of the real trips are."""
    figure = Figure((13, 5), layout="constrained")
    all_axes = figure.subplots(1, 3, sharex=True, sharey=True)
    lon = _unwrapped(cells["lon"].to_numpy(), cells["lon"].iloc[0])
    degrees = _frame(all_axes, cells["lat"].to_numpy(), lon, cells["real"].to_numpy())
    width = cells["metres"].iloc[0] / 111_195 / degrees * MAP_POINTS
    shares = cells[["real", "generated"]].to_numpy()
    least, most = shares[shares > 0].min(), shares.max() * 1.01
    amounts = {"cmap": "magma_r", "norm": LogNorm(least / 2, most)}
    differences = {
        "cmap": LinearSegmentedColormap.from_list("", [COLOURS["Real"], "#eeeeee", COLOURS["Generated"]]),
        "norm": CenteredNorm(0, max(least, np.quantile(np.abs(np.diff(shares)), 0.98))),
    }
    maps: dict[str, tuple[pd.Series, dict]] = {
        "Real": (cells["real"], amounts),
        "Generated": (cells["generated"].where(cells["generated"] > 0), amounts),
        "Generated less real": (cells["generated"] - cells["real"], differences),
    }
    for axes, (title, (values, colours)) in zip(all_axes, maps.items(), strict=True):
        order = np.argsort(values.abs().to_numpy())
        x, y, c = lon[order], cells["lat"].iloc[order], values.iloc[order]
        drawn = axes.scatter(x, y, max(width, 1.2) ** 2, c, marker="s", linewidths=0, **colours)
        figure.colorbar(drawn, ax=axes, location="bottom", shrink=0.8, format="%g", label="% of trips")
        axes.set_title(title)
    return figure


def trip_maps(sets: Mapping[str, Trips]) -> Figure:
    figure = Figure((13, 6.5), layout="constrained")
    all_axes, real = figure.subplots(1, len(sets), sharex=True, sharey=True), sets["Real"]
    _frame(all_axes, real.lat, _unwrapped(real.lon, real.lon[0]), np.ones(len(real.lat)))
    for axes, (name, trips) in zip(all_axes, sets.items(), strict=True):
        lines = np.split(np.c_[_unwrapped(trips.lon, real.lon[0]), trips.lat], trips.first[1:])
        axes.add_collection(LineCollection(lines, color=COLOURS[name], linewidth=0.6, alpha=0.4), False)
        axes.set_title(name)
    return figure


def _unwrapped(lon: np.ndarray, near: float) -> np.ndarray:
    return near + (lon - near + 180) % 360 - 180


def _frame(all_axes: np.ndarray, lat: np.ndarray, lon: np.ndarray, weights: np.ndarray) -> float:
    """Show a square around most of the weight, and return its height in degrees."""
    (south, north), (west, east) = (
        np.quantile(values, [0.02, 0.98], weights=weights, method="inverted_cdf") for values in (lat, lon)
    )
    cos_latitude = np.cos(np.radians((south + north) / 2))
    reach = max(north - south, (east - west) * cos_latitude, 0.01) * np.array([-0.55, 0.55])
    for axes in all_axes:
        axes.set(
            xlim=(west + east) / 2 + reach / cos_latitude, ylim=(south + north) / 2 + reach, box_aspect=1
        )
        axes.ticklabel_format(useOffset=False)
        axes.locator_params(nbins=4)
    all_axes[0].set(xlabel="Longitude", ylabel="Latitude")
    return float(np.ptp(reach))


def histogram_grid(bins: pd.DataFrame) -> Figure:
    """A row for each mode, and a column for each quantity."""
    modes = bins.groupby("mode", sort=False)
    figure = Figure((13, 0.8 + 1.4 * len(modes)), layout="constrained")
    grid = figure.subplots(len(modes), len(QUANTITIES), sharex="col", squeeze=False)
    for row, (mode, own) in zip(grid, modes, strict=True):
        row[0].set_ylabel(f"{mode}, %", parse_math=False)
        for axes, quantity in zip(row, QUANTITIES, strict=True):
            _stairs(axes, own[own["quantity"] == quantity])
    for axes, (quantity, label) in zip(grid[-1], QUANTITIES.items(), strict=True):
        axes.set(xlabel=label, xscale="linear" if quantity == "hour" else "log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


def _stairs(axes: Axes, bins: pd.DataFrame) -> None:
    for name, own in bins.groupby("set", sort=False):
        edges, filled = [*own["low"], own["high"].iloc[-1]], name == "Real"
        style: dict = {"fill": filled, "alpha": 0.45 if filled else 1, "linewidth": 0 if filled else 1.8}
        axes.stairs(own["percent"], edges, color=COLOURS[str(name)], label=name, **style)
