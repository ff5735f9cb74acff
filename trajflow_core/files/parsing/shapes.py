"""Points and lines, taken apart into vertices.

Vertices are a table of `row`, `x` and `y`. Those of lines also have `piece`, which numbers the
unbroken stretches, and may have `time`.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from ...geo import earth
from .values import floats, matches, text_of

ROWS_AT_ONCE = 10_000


def vertices_of(column: pd.Series) -> pd.DataFrame:
    """From shapely geometries, WKT or WKB: points and lines alike, with their measures as `time`."""
    parts, row = shapely.get_parts(geometries(column), return_index=True)
    dimensions = shapely.get_dimensions(parts)
    parts[dimensions > 1] = None
    points, piece = shapely.get_coordinates(parts, include_m=True, return_index=True)
    vertices = pd.DataFrame(points, columns=["x", "y", "time"])
    return vertices.assign(row=row[piece], piece=piece, of_line=dimensions[piece] == 1)


def has_lines_and_times(vertices: pd.DataFrame) -> tuple[bool, bool]:
    """Whether there are lines, and whether any of their measures is so large as to be an epoch time."""
    return bool(vertices["of_line"].any()), bool((vertices["of_line"] & (vertices["time"] > 1e8)).any())


def lines_or_points(vertices: pd.DataFrame, lines: bool, timed: bool) -> pd.DataFrame:
    """Only the vertices of lines, or only those of points."""
    names = ["row", "x", "y", *["piece"] * bool(lines), *["time"] * bool(timed)]
    return vertices.loc[vertices["of_line"] == lines, names]


def flattened(column: pd.Series) -> tuple[pd.Series, np.ndarray]:
    """The items of a column of lists, or of lists written as text, and how many each row has."""
    if column.dtype != "str":
        lists = pa.array(column, from_pandas=True)
        return pc.list_flatten(lists).to_pandas(), pc.list_value_length(lists).fill_null(0).to_numpy()
    are_numbers = not matches(text_of(column), r"\d:\d").any()
    values, sizes = [pd.Series([], dtype=float if are_numbers else "str")], [np.empty(0, int)]
    for start in range(0, len(column), ROWS_AT_ONCE):
        text = text_of(column.iloc[start : start + ROWS_AT_ONCE])
        for mark in "[] " if are_numbers else "[]\"'":
            text = pc.replace_substring(text, mark, "")
        text = pc.utf8_trim(text, "{}")  # as PostgreSQL writes an array
        lists = pc.split_pattern(pc.if_else(pc.equal(text, ""), None, text), ",")
        values.append(pd.Series(floats(lists.flatten())) if are_numbers else lists.flatten().to_pandas())
        sizes.append(pc.list_value_length(lists).fill_null(0).to_numpy())
    return pd.concat(values, ignore_index=True), np.concatenate(sizes)


def are_lists(column: pd.Series) -> bool:
    if isinstance(column.dtype, pd.ArrowDtype):
        return pa.types.is_nested(column.dtype.pyarrow_dtype)
    if column.dtype == "str":
        return bool(matches(text_of(column), r"^\s*[\[{]").any())
    return column.dtype == object and any(
        isinstance(cell, list | tuple | dict | np.ndarray) for cell in column
    )


def share_of_way(row: np.ndarray, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """How far along its row's line each vertex lies, from 0 to 1."""
    steps = np.append(0, np.nan_to_num(earth.distance(lat[:-1], lon[:-1], lat[1:], lon[1:])))
    along = pd.Series(np.where(np.diff(row, prepend=-1) == 0, steps + 1e-9, 0)).groupby(row).cumsum()
    return (along / along.groupby(row).transform("last")).fillna(0).to_numpy()


def geometries(column: pd.Series) -> np.ndarray:
    """Shapely geometries from a column of them, of WKT or of WKB."""
    values = column.to_numpy(dtype=object, copy=True)
    values[column.isna()] = None
    example = next((value for value in values if value is not None and value != ""), None)
    if not isinstance(example, str | bytes):
        return values if example is not None else np.full(len(values), None)
    is_binary = np.full(len(values), True)
    if isinstance(example, str):
        is_binary = matches(text_of(column), "^0[01]")
    values[is_binary] = shapely.from_wkb(values[is_binary], on_invalid="ignore")
    values[~is_binary] = shapely.from_wkt(values[~is_binary], on_invalid="ignore")
    return values
