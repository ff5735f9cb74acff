"""The two sets on maps: side by side, overlaid, as a difference, or one pair at a time."""

import pandas as pd
import streamlit as st

from ...data.trips import Trips
from ...evaluation.distances import paired
from ...evaluation.paths import paths_of
from ...evaluation.reports.densities import densities
from ...evaluation.reports.pictures import COLOURS
from ..choices import Chosen, Data, cached
from ..layers import Layer, cells_layer, trips_layer
from ..map import draw_map
from ..page import plain

SIDE_BY_SIDE, OVERLAID, DIFFERENCE = LAYOUTS = "Side by side", "Overlaid", "Density difference"
GAPS = [COLOURS["Real"], "#C99F5CAA", "#8A909A40", "#A08AE0AA", COLOURS["Generated"]]


def show_maps(layout: str, real: Data, generated: Data, chosen: Chosen, scene: str) -> None:
    sets = {"Real": real.trips, "Generated": generated.trips}
    if layout == SIDE_BY_SIDE:
        modes = list(real.summary.modes)
        panels = {name: [trips_layer(trips, modes=modes)] for name, trips in sets.items()}
    elif layout == OVERLAID:
        panels = {"": _overlaid(sets)}
    else:
        panels = {"Purple: more generated trips than real. Brown: fewer.": [_difference(real, generated)]}
    draw_map("compare map", panels, scene, None if layout == DIFFERENCE else chosen, spare=230)


def _overlaid(sets: dict[str, Trips]) -> list[Layer]:
    """The real trips are wider, to show from under the generated ones."""
    real, generated = (trips_layer(trips, name, COLOURS[name]) for name, trips in sets.items())
    return [real | {"width": 2.2}, generated]


@cached("Counting the trips in each cell…")
def _difference(real: Data, generated: Data) -> Layer:
    cells = densities(real.trips, generated.trips, min_people=None)
    gap = cells["generated"] - cells["real"]
    small = max(float(gap.abs().quantile(0.6)), 50 / len(real.trips))
    unit = f"% of trips, in {cells['metres'].iloc[0]:,} m cells"
    return cells_layer(cells, gap, [small * times for times in (-3, -1, 1, 3)], GAPS, unit)


def show_pair(real: Data, generated: Data, chosen: Chosen) -> None:
    gaps = _gaps(real, generated)
    left, right = st.columns([1, 3])
    with left:
        hint = "By how far the generated trip strays from the real one, at its worst."
        rank = st.number_input(f"Pair, from 1 (best) to {len(gaps):,} (worst)", 1, len(gaps), help=hint)
        pair = {"Real": real.trips, "Generated": generated.trips}
        pair = {name: trips.take([gaps.index[rank - 1]]) for name, trips in pair.items()}
        st.metric("Fréchet distance", f"{gaps.iloc[rank - 1]:,.2f} km")
        name, mode = pair["Real"].table.loc[0, ["trip_id", "mode"]]
        st.caption(plain(f"Trip {name}: {mode}, leaving at {pair['Real'].departure[0]:%H:%M}"))
        figures = {name: (trip.length[0] / 1000, trip.duration[0] / 60) for name, trip in pair.items()}
        st.dataframe(pd.DataFrame(figures, ["km", "minutes"]).round(1))
    with right:
        draw_map("pair map", {"": _overlaid(pair)}, f"{real.key} {rank}", atlas=chosen, spare=230)


@cached()
def _gaps(real: Data, generated: Data) -> pd.Series:
    km = paired(paths_of(generated.trips), paths_of(real.trips), "continuous_frechet")
    return pd.Series(km).sort_values(kind="stable")
