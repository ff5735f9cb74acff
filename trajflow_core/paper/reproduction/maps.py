"""Counterparts of the paper's Figures 4, 6 to 9, 11 and 12."""

from collections.abc import Mapping
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from ...data.trips import Trips
from ...geo import earth
from ...geo.paths import Paths
from ...harmonize import HARMONIZERS
from ...harmonize.methods import POINTS
from .simplified import REAL, SimplifiedTrips

COLUMNS = 4
WHOLE_VIEW, MODE_VIEW, CLOSE_VIEW = 0.99, 0.7, 0.5  # share of the real trips' points that a map holds
EXAMPLES = (0.5, 0.75, 0.9)  # quantiles of length
INK, PALE = "#0b4f8a", "#bbbbbb"


def side_by_side(sets: Mapping[str, SimplifiedTrips], share: float) -> Figure:
    """Every set of trips in the same view."""
    rows = -(-len(sets) // COLUMNS)
    figure = Figure((13, 3.45 * rows), layout="constrained")
    for number, (name, simplified) in enumerate(sets.items(), 1):
        _map(figure.add_subplot(rows, COLUMNS, number), name, simplified.lines, sets[REAL].lines, share)
    return figure


def by_mode(sets: Mapping[str, SimplifiedTrips], modes: Mapping[str, np.ndarray]) -> Figure:
    """A row for each set, and a column with its own view for each mode, given by a mask of the trips."""
    side = min(3.25, 13 / len(modes))
    figure = Figure((side * len(modes), (side + 0.2) * len(sets)), layout="constrained")
    grid = figure.subplots(len(sets), len(modes), squeeze=False)
    for axes, (name, mode) in zip(grid.flat, product(sets, modes), strict=True):
        own, real = sets[name].lines[modes[mode]], sets[REAL].lines[modes[mode]]
        _map(axes, f"{name}: {mode}", own, real, MODE_VIEW)
    return figure


def reconstructions(real: Trips, k: int) -> Figure:
    """Three real trips in grey, under what each harmonizer keeps of them."""
    order = np.argsort(real.length)
    paths = Paths.of(real.take(order[(np.array(EXAMPLES) * len(real)).astype(int)]))
    figure = Figure((13, 5.6), layout="constrained")
    grid = figure.subplots(len(EXAMPLES), len(HARMONIZERS), sharex="row", sharey="row")
    for column, (name, (encode, decode)) in zip(grid.T, HARMONIZERS.items(), strict=True):
        column[0].set_title(name)
        curves = (source.evenly_spaced(4 * POINTS) for source in (paths, decode(encode(paths, k))))
        for axes, truth, kept in zip(column, *curves, strict=True):
            axes.plot(truth.real, truth.imag, color=PALE, linewidth=3)
            axes.plot(kept.real, kept.imag, color=INK, linewidth=1)
            _square(axes, truth.mean(), 1.2 * np.abs(truth - truth.mean()).max())
    return figure


def _map(axes: Axes, title: str, lines: np.ndarray, real: np.ndarray, share: float) -> None:
    """The lines, in a square that holds at least a share of the real ones' points."""
    points = real[0, 0] + earth.wrapped(real.ravel() - real[0, 0])
    tails = (1 - share) / 4, 1 - (1 - share) / 4
    low, high = np.quantile([points.real, points.imag], tails, axis=1) @ [1, 1j]
    centre, half = (low + high) / 2, 0.55 * max((high - low).real, (high - low).imag)
    lines = lines - lines[:, :1] + earth.wrapped(lines[:, :1] - centre)
    segments = list(np.stack([lines.real, lines.imag], axis=-1))
    axes.add_collection(LineCollection(segments, colors=INK, linewidths=0.6, alpha=0.45))
    width = f" ({2 * half * earth.ground_scale(centre) / 1000:,.1f} km wide)"
    axes.set_title(title + width * title.startswith(REAL), fontsize=10, parse_math=False)
    _square(axes, 0j, half)


def _square(axes: Axes, centre: complex, half: float) -> None:
    x, y = ((middle - half - 1, middle + half + 1) for middle in (centre.real, centre.imag))
    axes.set(xlim=x, ylim=y, xticks=[], yticks=[], box_aspect=1)
