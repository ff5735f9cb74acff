"""One HTML page that holds all its tables and pictures, and so opens offline.

Every function takes plain text and returns HTML, but for `parts`, which are HTML from the others.
"""

from base64 import b64encode
from collections.abc import Iterable
from html import escape
from io import BytesIO
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 1300px; margin: 2em auto; padding: 0 1em }
h2 { margin: 2em 0 0 } p { max-width: 60em } img { max-width: 100% } figure { margin: 2em 0 }
figcaption { font-weight: 600; margin-bottom: .4em } .wide { overflow-x: auto }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
td, th { padding: 2px 7px; text-align: right } td { white-space: nowrap } th { vertical-align: bottom }
tbody { border-top: 1px solid #888 } tr:nth-child(even) { background: #f4f4f4 } .text { text-align: left }
.warning { background: #fff4d6; padding: .5em 1em }
"""


def document(title: str, parts: Iterable[str]) -> str:
    return "\n".join(
        [
            '<!doctype html><html lang="en"><meta charset="utf-8"><link rel="icon" href="data:,">',
            f"<title>TrajFlow: {escape(title)}</title><style>{STYLE}</style><h1>{escape(title)}</h1>",
            *parts,
            "</html>",
        ]
    )


def section(title: str, *parts: str) -> str:
    return "\n".join([f"<h2>{escape(title)}</h2>", *parts])


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def warning(text: str) -> str:
    return f'<p class="warning">{escape(text)}</p>'


def picture(caption: str, figure: "Figure") -> str:
    figure.savefig(png := BytesIO(), format="png", dpi=100, metadata={"Software": None})
    source, text = b64encode(png.getvalue()).decode(), escape(caption)
    image = f'<img alt="{text}" src="data:image/png;base64,{source}">'
    return f"<figure><figcaption>{text}</figcaption>{image}</figure>"


def table(rows: pd.DataFrame, group: str | None = None, bold: pd.DataFrame | None = None) -> str:
    """The columns of `rows`, ruled between the values of the column `group`. `bold` masks some columns."""
    cells = pd.DataFrame(
        {name: _cells(rows[name], None if bold is None else bold.get(name)) for name in rows}
    )
    lines = "<tr>" + cells.sum(axis=1) + "</tr>"
    bodies = lines.groupby(rows[group], sort=False).sum() if group else [lines.sum()]
    head = "".join(f"<th{_kind(rows[name])}>{escape(str(name)).replace('_', ' ')}</th>" for name in rows)
    body = "".join(f"<tbody>{body}</tbody>" for body in bodies)
    return f'<div class="wide"><table><thead><tr>{head}</tr></thead>{body}</table></div>'


def _cells(column: pd.Series, bold: pd.Series | None) -> pd.Series:
    text = column.astype(object).map(_text, na_action="ignore").astype(object).fillna("").astype(str)
    if bold is not None:
        text = text.mask(bold, "<b>" + text + "</b>")
    return f"<td{_kind(column)}>" + text + "</td>"


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return escape(str(value))


def _kind(column: pd.Series) -> str:
    return "" if pd.api.types.is_numeric_dtype(column) else ' class="text"'
