"""The comparison's maps and histograms. The app uses the same colours."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from ...data.trips import Trips
from ..histograms import QUANTITIES

# Brown and purple: told apart by colour-blind readers, and no mode's.
COLOURS = {"Real": "#B07D2B", "Generated": "#7C5CD6"}
CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


def density_maps(cells: pd.DataFrame, unit: str, kind: str = "Real") -> Figure:
    """Real, and any generated and their difference, over the area where most of the real trips are.

    A difference within three times a cell's `noise` is drawn as none. `kind` is the real trips' title.
    """
    titles = [kind, "Generated", f"Generated less {kind.lower()}"][: 3 if "generated" in cells else 1]
    figure = Figure((13, 5.4) if len(titles) > 1 else (6.5, 7), layout="constrained")
    all_axes = figure.subplots(1, len(titles), sharex=True, sharey=True, squeeze=False)[0]
    lat, lon = cells["lat"].to_numpy(), _unwrapped(cells["lon"].to_numpy(), cells["lon"].iloc[0])
    half = cells["metres"].to_numpy() / 111_195 / 2
    reach = np.c_[half / np.cos(np.radians(lat)), half]
    squares = np.c_[lon, lat][:, None] + reach[:, None] * CORNERS
    weights = cells["real"].to_numpy().repeat(len(CORNERS)) + 1e-9
    _frame(all_axes, squares[..., 1].ravel(), squares[..., 0].ravel(), weights)
    shares = cells.filter(["real", "generated"])
    most = max(shares.max().max() * 1.01, 1e-9)
    least = min(most, cells["real"][cells["real"] > 0].quantile(0.05))  # `most` if that is NaN
    amounts = {"cmap": "magma_r", "norm": LogNorm(least / 2, most)}
    maps: list[tuple[pd.Series, dict]] = [(shares[name], amounts) for name in shares]
    if "generated" in cells:
        difference = cells["generated"] - cells["real"]
        differences = {
            "cmap": LinearSegmentedColormap.from_list("", [COLOURS["Real"], "#eeeeee", COLOURS["Generated"]]),
            "norm": CenteredNorm(0, float(max(least, difference.abs().quantile(0.98)))),
        }
        maps.append((difference.where(difference.abs() > 3 * cells.get("noise", 0), 0), differences))
    for axes, title, (values, colours) in zip(all_axes, titles, maps, strict=True):
        # The edges keep the cells of a large area from vanishing between pixels.
        drawn = PolyCollection(list(squares), array=values, edgecolors="face", linewidths=0.4, **colours)
        axes.add_collection(drawn, False)
        bar = figure.colorbar(drawn, ax=axes, location="bottom", shrink=0.8, format="%g", label=unit)
        bar.ax.xaxis.set_minor_formatter(NullFormatter())
        axes.set_title(title)
    return figure


def trip_maps(sets: Mapping[str, Trips]) -> Figure:
    figure = Figure((13, 6.5), layout="constrained")
    all_axes, real = figure.subplots(1, len(sets), sharex=True, sharey=True), next(iter(sets.values()))
    _frame(all_axes, real.lat, _unwrapped(real.lon, real.lon[0]), np.ones(len(real.lat)))
    for axes, (name, trips) in zip(all_axes, sets.items(), strict=True):
        lines = np.split(np.c_[_unwrapped(trips.lon, real.lon[0]), trips.lat], trips.first[1:])
        axes.add_collection(LineCollection(lines, color=_colour_of(name), linewidth=0.6, alpha=0.4), False)
        axes.set_title(name)
    return figure


def _colour_of(name: str) -> str:
    """Simulated trips that stand in for real ones take their colour."""
    return COLOURS.get(name, COLOURS["Real"])


def _unwrapped(lon: np.ndarray, near: float) -> np.ndarray:
    return near + (lon - near + 180) % 360 - 180


def _frame(all_axes: np.ndarray, lat: np.ndarray, lon: np.ndarray, weights: np.ndarray) -> None:
    """Show a square around most of the weight."""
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
    drawn = next(axes for axes in grid.flat if axes.has_data())
    figure.legend(*drawn.get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


def _stairs(axes: Axes, bins: pd.DataFrame) -> None:
    for name, own in bins.groupby("set", sort=False):
        edges, filled = [*own["low"], own["high"].iloc[-1]], name != "Generated"
        style: dict = {"fill": filled, "alpha": 0.45 if filled else 1, "linewidth": 0 if filled else 1.8}
        axes.stairs(own["percent"], edges, color=_colour_of(str(name)), label=name, **style)
