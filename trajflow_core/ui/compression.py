"""The Compression page: what each harmonizer keeps of one trip, and of them all."""

import altair as alt
import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from ..data.trips import Trips
from ..evaluation.compression import KS, TRIPS_MEASURED, compression
from ..evaluation.references import sample_rows
from ..geo import earth
from ..geo.paths import Paths
from ..harmonize import HARMONIZERS
from .choices import ChosenData, cached
from .colours import NEUTRAL
from .markdown import escaped
from .memory import ask

CURVE_KS = sorted({3, 50, *KS})
METHODS = {  # colours from Paul Tol's schemes for colour-blind readers, so that none is a mode's
    "rdp_k": ("#EE3377", "The K points that matter most (Ramer-Douglas-Peucker), as in the paper"),
    "direct_k": ("#33BBEE", "K evenly spaced points"),
    "dct": ("#999933", "Cosine transform"),
    "anchor": ("#AA4499", "A spline held at the ends and the sharpest turns"),
    "spline_lsq": ("#44AA99", "A least-squares spline"),
    "dct_deviation": ("#DDAA33", "Cosine transform of the distance from the straight line"),
    "fft_complex": ("#6F6FD8", "Fourier transform"),
}
TRANSFORMS = ("dct", "dct_deviation", "fft_complex")  # the others keep points, or a spline's control points
ERRORS = {"dtw_km": "DTW, km", "frechet_km": "Fréchet, km"}


def show_trip(data: ChosenData) -> None:
    examples = _examples(data)
    left, right = st.columns([3, 5])
    with left:
        rank = len(examples) // 10 + 1
        number = ask(st.number_input, "Trip, by rank of length", rank, min_value=1, max_value=len(examples))
        k = ask(st.slider, "Points kept, K", 10, min_value=2, max_value=60)
        hint = "\n".join(f"- `{name}`: {text}" for name, (_, text) in METHODS.items())
        several = {"options": list(METHODS), "selection_mode": "multi", "help": hint, "wrap": True}
        methods = ask(st.pills, "Harmonizers", ["rdp_k", "dct"], **several)
        trip = examples.take([number - 1])
        errors = compression(trip, [k]).set_index("method").loc[methods, list(ERRORS)]
        st.dataframe(errors.rename(columns=ERRORS).round(3))
    with right:
        name, mode = trip.table.loc[0, ["trip_id", "mode"]]
        size = f"{trip.length[0] / 1000:,.1f} km, {len(trip.time):,} fixes"
        st.caption(escaped(f"Rank {number:,} of {len(examples):,}: {mode}, {size}, with the id {name}"))
        st.plotly_chart(_overlay(trip, k, methods), config={"displaylogo": False})
        if transforms := [method for method in methods if method in TRANSFORMS]:
            st.caption(f"No points for {escaped(', '.join(transforms))}: a transform keeps K coefficients.")


@cached()
def _examples(data: ChosenData) -> Trips:
    trips = data.trips.take(sample_rows(data.trips, TRIPS_MEASURED))
    return trips.take(np.argsort(-trips.length))


def _overlay(trip: Trips, k: int, methods: list[str]) -> go.Figure:
    path, figure = Paths.of(trip), go.Figure()

    def add(points: np.ndarray, name: str, **style: object) -> None:
        km = (points - path.points[0]) * earth.ground_scale(path.points[0]) / 1000
        figure.add_scatter(x=km.real, y=km.imag, name=name, legendgroup=name, **style)

    add(path.points, "original", mode="lines", line={"color": NEUTRAL, "width": 5})
    for method in methods:
        (encode, decode), colour = HARMONIZERS[method], METHODS[method][0]
        kept = encode(path, k)
        add(decode(kept).points, method, mode="lines", line={"color": colour, "width": 2})
        if method not in TRANSFORMS:
            add(kept[0], method, mode="markers", marker={"color": colour, "size": 8}, showlegend=False)
    figure.update_layout(xaxis_title="East of the origin, km", yaxis_title="North, km", yaxis_scaleanchor="x")
    return figure.update_layout(height=400, margin={"t": 10, "b": 10}, showlegend=True)


def show_errors(data: ChosenData) -> None:
    errors = _errors(data)
    left, right = st.columns(2)
    with left:
        st.markdown("**Error against K**")
        colours = alt.Scale(domain=list(METHODS), range=[colour for colour, _ in METHODS.values()])
        chart = alt.Chart(errors[errors["dtw_km"] > 1e-6], height=340).mark_line(point=True)
        st.altair_chart(
            chart.encode(
                alt.X("k:Q", title="Points kept, K").scale(type="log", nice=False).axis(values=CURVE_KS),
                alt.Y("dtw_km:Q", title="Mean DTW, km").scale(type="log").axis(grid=False),
                alt.Color("method:N", title=None, scale=colours),
                tooltip=["method", "k", alt.Tooltip("dtw_km", format=".3f")],
            )
        )
    with right:
        st.markdown("**The paper's Table 2, for this data**")
        label = ask(
            st.segmented_control, "Mean distance", "DTW, km", options=[*ERRORS.values()], required=True
        )
        rows = errors[errors["k"].isin(KS)].rename(columns=ERRORS)
        table = rows.pivot(index="method", columns="k", values=label).add_prefix("K = ")
        st.dataframe(table.style.format("{:.3f}").highlight_min(color="#0072B233"))
    st.caption(
        f"From a trip to its reconstruction, over {min(len(data.trips), TRIPS_MEASURED):,} "
        f"{'simulated ' * ('simulated' in data.trips.notes)}trips; lower is better. "
        "DTW adds up the distances at 120 or more points along the way, and Fréchet is the greatest of them."
    )


@cached("Compressing the trips in every way…")
def _errors(data: ChosenData) -> pd.DataFrame:
    return compression(data.trips, CURVE_KS)
