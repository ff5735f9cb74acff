"""Which column of a source holds what, as far as names and a few values tell."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd

from ...errors import Option, TrajFlowError
from ..options import ReadingOptions
from . import columns, routes
from .columns import NoFixesError
from .table import Chunks, Table, head
from .values import matches, text_of

DATE_PARTS, CLOCK_PARTS = ("year", "month", "day"), ("hour", "minute", "second")
AXES = ("geometry.x", "geometry.y")


def roles_of(tables: Chunks, options: ReadingOptions) -> dict[str, str]:
    table = tables.first
    names = list(table.rows.columns)
    has_shapes = table.vertices is not None or table.crs is not None
    chosen = _chosen(names, options)
    roles = columns.find(names, columns.FIX_ROLES, chosen)
    if table.headerless:
        table = replace(table, rows=head((chunk.rows for chunk in tables), 200))
        roles = columns.guess(table.rows, roles)
    if not has_shapes and not {"lat", "lon", "geometry"} & chosen.keys():
        if "geometry" not in roles and ("lon" not in roles or columns.plain(roles.get("lat", "y")) == "y"):
            roles |= columns.position_pair(names)
        if "geometry" not in roles and not {"lat", "lon"} <= roles.keys():
            roles |= _shapes_by_values(head((chunk.rows for chunk in tables), 100))
    if "accuracy" not in roles and "accuracy" not in chosen:
        others = columns.matching(names, "vert|alt|height|speed|vel|bearing|head|course|time|^v_?acc")
        if horizontal := [name for name in columns.matching(names, "accuracy") if name not in others]:
            roles["accuracy"] = horizontal[0]

    shapes_hold = (has_shapes and not {"lat", "lon"} & chosen.keys()) or "geometry" in chosen
    if {"lat", "lon"} <= roles.keys() and not shapes_hold:
        unused = {"geometry"}
    elif table.vertices is not None:
        unused = {"lat", "lon", "geometry"}
    elif "geometry" in roles:
        unused = {"lat", "lon"}
    else:
        raise _no_positions(table)
    return {role: name for role, name in roles.items() if role not in unused}


def _chosen(names: list[str], options: ReadingOptions) -> dict[str, Any]:
    """The user's choices, in which a person of two columns has become a household and a user id."""
    chosen = {role: name for role, name in options.columns.items() if name not in AXES}
    person = chosen.get("user_id", "")
    if isinstance(person, str) and person not in names:
        person = re.split(r" *[+,] *", person)
    if isinstance(person, list | tuple):
        if len(person) > 2:
            raise TrajFlowError("A person takes two columns at most.", Option("columns", {"user_id": "A+B"}))
        if "user_id" in chosen:
            chosen |= dict(zip(("user_id", "household"), reversed(person), strict=False))
    return chosen


def _shapes_by_values(rows: pd.DataFrame) -> dict[str, str]:
    """The one column of WKT, or of routes under a name for routes. Empty if there are none or several."""
    found = [
        name
        for name in rows.columns
        if (re.search(columns.ROUTE, name.lower()) and routes.reader_for(rows[name]))
        or (
            rows[name].dtype == "str" and matches(text_of(rows[name]), r"^(POINT|(MULTI)?LINESTRING)\b").any()
        )
    ]
    return {"geometry": found[0]} if len(found) == 1 else {}


def _no_positions(table: Table) -> NoFixesError:
    if table.headerless:
        first = columns.listed([f"{name}: {value}" for name, value in table.rows.iloc[0].items()])
        text, value = f"There is no header. The columns are {first}", "NUMBER"
    else:
        text, value = f"The columns are: {columns.listed(list(table.rows.columns))}", "NAME"
    return NoFixesError(
        f"Found no latitude and longitude. {text}.", Option("columns", {"lat": value, "lon": value})
    )
