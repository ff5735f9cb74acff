"""The two sets on maps: side by side, overlaid, as a difference, or one pair at a time."""

import pandas as pd
import streamlit as st

from ...data.trips import Trips
from ...evaluation.density_map import density_map
from ...evaluation.distances import paired
from ...evaluation.html.pictures import COLOURS
from ...evaluation.resampling import resample
from ...files import read_dataset
from ..choices import ChosenData, ChosenModel, cached
from ..layers import Layer, cells_layer, trips_layer
from ..map import draw_map
from ..markdown import escaped

SIDE_BY_SIDE, OVERLAID, DIFFERENCE = LAYOUTS = "Side by side", "Overlaid", "Density difference"
DIFFERENCE_COLOURS = [COLOURS["Real"], "#C99F5CAA", "#8A909A40", "#A08AE0AA", COLOURS["Generated"]]


def show_maps(layout: str, real: ChosenData, generated: ChosenData, chosen: ChosenModel, scene: str) -> None:
    sets = {"Real": real.trips, "Generated": generated.trips}
    if layout == SIDE_BY_SIDE:
        modes = list(real.summary.modes)
        panels = {name: [trips_layer(trips, modes=modes)] for name, trips in sets.items()}
    elif layout == OVERLAID:
        panels = {"": _overlaid(sets)}
    else:
        panels = {"Purple: more generated trips than real. Brown: fewer.": [_difference(real, generated)]}
    atlas = None if layout == DIFFERENCE else chosen
    draw_map("compare map", panels, scene, atlas, reserved_pixels=270, credit=chosen.model.card.network)


def _overlaid(sets: dict[str, Trips]) -> list[Layer]:
    """The real trips are wider, to show from under the generated ones."""
    real, generated = (trips_layer(trips, name, COLOURS[name]) for name, trips in sets.items())
    return [real | {"width": 2.2}, generated]


@cached("Counting the trips in each cell…")
def _difference(real: ChosenData, generated: ChosenData) -> Layer:
    cells = density_map(read_dataset(real.trips), read_dataset(generated.trips))
    difference = cells["generated"] - cells["real"]
    small = max(float(difference.abs().quantile(0.6)), 50 / len(real.trips))
    unit = f"% of trips, in {cells['metres'].iloc[0]:,} m cells"
    return cells_layer(
        cells, difference, [small * times for times in (-3, -1, 1, 3)], DIFFERENCE_COLOURS, unit
    )


def show_pair(real: ChosenData, generated: ChosenData, chosen: ChosenModel) -> None:
    distances = _frechet_km(real, generated)
    left, right = st.columns([1, 3])
    with left:
        hint = "By how far the generated trip strays from the real one, at its worst."
        rank = st.number_input(
            f"Pair, from 1 (best) to {len(distances):,} (worst)", 1, len(distances), help=hint
        )
        pair = {"Real": real.trips, "Generated": generated.trips}
        pair = {name: trips.take([distances.index[rank - 1]]) for name, trips in pair.items()}
        st.metric("Fréchet distance", f"{distances.iloc[rank - 1]:,.2f} km")
        name, mode = pair["Real"].table.loc[0, ["trip_id", "mode"]]
        st.caption(escaped(f"Trip {name}: {mode}, leaving at {pair['Real'].local_departure()[0]:%H:%M}"))
        figures = {name: (trip.length[0] / 1000, trip.duration[0] / 60) for name, trip in pair.items()}
        st.dataframe(pd.DataFrame(figures, ["km", "minutes"]).round(1))
    with right:
        draw_map("pair map", {"": _overlaid(pair)}, f"{real.key} {rank}", atlas=chosen, reserved_pixels=270)


@cached()
def _frechet_km(real: ChosenData, generated: ChosenData) -> pd.Series:
    km = paired(resample(generated.trips), resample(real.trips), "continuous_frechet")
    return pd.Series(km).sort_values(kind="stable")
