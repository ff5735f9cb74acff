"""One HTML page that holds all its tables and pictures, and asks the network for nothing."""

from base64 import b64encode
from collections.abc import Iterator
from html import escape
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..evaluation.compression import KS
from ..files import read_trips
from ..trips import Trips
from . import charts, maps
from .sketches import REAL, Sketches
from .study import Place, Study
from .tables import SCORES, Table

MODES_SHOWN = 6
STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 1300px; margin: 2em auto; padding: 0 1em }
h2 { margin: 2em 0 0 } p { max-width: 60em } img { max-width: 100% } figure { margin: 2em 0 }
figcaption { font-weight: 600; margin-bottom: .4em } .wide { overflow-x: auto }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
td, th { padding: 2px 7px; text-align: right } td { white-space: nowrap } th { vertical-align: bottom }
tbody { border-top: 1px solid #888 } tr:nth-child(even) { background: #f4f4f4 } .text { text-align: left }
.warning { background: #fff4d6; padding: .5em 1em }
"""
PRIVATE = "The pictures show real trips, and trips with real ends. Share the CSV tables, not this page."
SIMULATED = "These trips are simulated, so the scores say nothing of quality on real data."


def page(folder: Path, study: Study, rows: pd.DataFrame, tables: dict[str, Table]) -> str:
    main = rows[rows["main"]]
    places = [Place(folder, region) for region in main["region"].unique()]
    real = {place.region: read_trips(place.test) for place in places}
    sets = {place.region: {REAL: Sketches.of(real[place.region])} for place in places}
    for region, recipe in main.loc[~main["reference"], ["region", "method"]].to_numpy():
        sets[region][recipe] = Sketches.load(Place(folder, region).sketches(recipe))
    simulated = any("simulated" in trips.notes for trips in real.values())
    changes = ", ".join(f"{name}={value}" for name, value in study.settings.items()) or "none"
    machines = rows["device"] + ", " + rows["jobs"].astype(str) + " at a time"
    summary = (
        f"Each recipe had {study.minutes:g} minutes in each region, and answered the same requests: the "
        f"ends, mode and departure of up to {study.test_trips:,} test trips. One run each, seed "
        f"{study.seed}. Changes to the research recipes: {changes}. "
        f"Jobs ran on {'; '.join(machines.unique())}. "
        "Lower is better throughout, and bold marks the best recipe of a region."
    )
    return "\n".join(
        [
            '<!doctype html><html lang="en"><meta charset="utf-8"><link rel="icon" href="data:,">',
            f"<title>TrajFlow: the paper's tables</title><style>{STYLE}</style>",
            f"<h1>The paper's tables and figures on these trips</h1><p>{escape(summary)}</p>",
            *(f'<p class="warning">{warning}</p>' for warning in [PRIVATE] + [SIMULATED] * simulated),
            *map(_table, tables.values()),
            "<h2>Figures</h2>",
            *(_picture(*figure) for figure in _figures(main, real, sets, tables)),
            "</html>",
        ]
    )


def _figures(
    main: pd.DataFrame, real: dict[str, Trips], sets: dict[str, dict[str, Sketches]], tables: dict[str, Table]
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


def _picture(caption: str, figure: Figure) -> str:
    figure.savefig(png := BytesIO(), format="png", dpi=100, metadata={"Software": None})
    source, text = b64encode(png.getvalue()).decode(), escape(caption)
    image = f'<img alt="{text}" src="data:image/png;base64,{source}">'
    return f"<figure><figcaption>{text}</figcaption>{image}</figure>"


def _table(table: Table) -> str:
    rows = table.rows
    cells = pd.DataFrame({name: _cells(rows, str(name)) for name in rows})
    lines = "<tr>" + cells.sum(axis=1) + "</tr>"
    bodies = "".join(f"<tbody>{body}</tbody>" for body in lines.groupby(rows["region"], sort=False).sum())
    head = "".join(f"<th{_kind(rows[name])}>{escape(str(name)).replace('_', ' ')}</th>" for name in rows)
    return (
        f"<h2>{escape(table.title)}</h2><p>{escape(table.note)}</p>"
        f'<div class="wide"><table><thead><tr>{head}</tr></thead>{bodies}</table></div>'
    )


def _cells(rows: pd.DataFrame, name: str) -> pd.Series:
    column = rows[name].astype(object)
    text = column.map(_text, na_action="ignore").fillna("").astype(str)
    if name in SCORES:
        trained = rows[name].where(rows["steps"].notna())
        text = text.mask(trained == trained.groupby(rows["region"]).transform("min"), "<b>" + text + "</b>")
    return f"<td{_kind(rows[name])}>" + text + "</td>"


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return escape(str(value))


def _kind(column: pd.Series) -> str:
    return "" if pd.api.types.is_numeric_dtype(column) else ' class="text"'
