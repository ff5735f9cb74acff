"""A whole route in one cell: listed pairs, an encoded polyline, GeoJSON, or a list of fixes.

Each reader takes a column of them to vertices; see `shapes`.
"""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import TrajFlowError
from . import columns, shapes
from .values import matches, numbers, text_of

ENCODED = r"^([_-~]*[?-^]){4,}$"  # numbers of 5-bit groups, in which all but the last are marked


def reader_for(sample: pd.Series) -> Callable[[pd.Series], pd.DataFrame] | None:
    """The reader for a column that starts like this, or None if it holds no such routes."""
    if shapes.are_lists(sample):
        is_numbers = sample.dtype == "str" and not matches(text_of(sample), r"\{|^\s*\[\s*[-\d]").any()
        return partial(_from_numbers, width=_width(sample)) if is_numbers else _from_objects
    if (
        sample.dtype == "str"
        and matches(text_of(sample), ENCODED).sum() > matches(text_of(sample), ".").sum() / 2
    ):
        vertices = _from_polylines(sample, 5)
        too_large = (vertices["y"].abs() > 90).any() or (vertices["x"].abs() > 180).any()
        return partial(_from_polylines, decimals=6 if too_large or "6" in str(sample.name) else 5)
    return None


def _width(sample: pd.Series) -> int:
    """How many numbers each point has."""
    points = sample.str.extract(r"\[\s*\[([^\]]+)\]", expand=False).dropna()
    return max(points.iloc[0].count(",") + 1, 2) if len(points) else 2


def _from_numbers(column: pd.Series, width: int) -> pd.DataFrame:
    """From text like [[lon, lat], ...]."""
    values, sizes = shapes.flattened(column)
    if (sizes % width).any():
        raise TrajFlowError(f"A list in {column.name} is not made of [longitude, latitude] pairs.")
    row = np.repeat(np.arange(len(column), dtype=np.int32), sizes // width)
    return _vertices(row, numbers(values).reshape(-1, width))


def _vertices(row: np.ndarray, points: np.ndarray) -> pd.DataFrame:
    """A point's last number is its time, if it has more than two and that is as large as an epoch time."""
    vertices = pd.DataFrame({"row": row, "piece": row, "x": points[:, 0], "y": points[:, 1]}, copy=False)
    return (
        vertices.assign(time=points[:, -1])
        if points.shape[1] > 2 and (points[:, -1] > 1e8).any()
        else vertices
    )


def _from_polylines(column: pd.Series, decimals: int) -> pd.DataFrame:
    """Google's encoding: differences of latitude and longitude, zigzag-coded in groups of 5 bits."""
    column = column.str.strip().where(lambda text: text.str.fullmatch(r"(([_-~]*[?-^]){2})*"), "").fillna("")
    groups = np.frombuffer(column.str.cat().encode(), np.uint8) - np.uint8(63)
    last = np.flatnonzero(groups < 32)
    first = np.append(0, last + 1)[:-1]
    place = np.arange(len(groups)) - np.repeat(first, last - first + 1)
    coded = np.add.reduceat((groups & 31).astype(np.int64) << 5 * place, first)
    differences = np.where(coded & 1, ~(coded >> 1), coded >> 1).reshape(-1, 2)
    row = np.searchsorted(column.str.len().cumsum(), first[::2], "right")
    return _vertices(row, pd.DataFrame(differences[:, ::-1]).groupby(row).cumsum().to_numpy() / 10**decimals)


def _from_objects(column: pd.Series) -> pd.DataFrame:
    """From JSON text, Python lists or nested Arrow values, which all become one Arrow list of points."""
    try:
        cells = pa.array(column.map(_parsed) if column.dtype == "str" else column, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError):
        raise TrajFlowError(f"The routes in {column.name} are not all laid out alike.") from None
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    if pa.types.is_struct(cells.type):  # GeoJSON, whose list is its features or its coordinates
        fields = _fields(cells)
        cells = next((field for field in fields.values() if _is_list(field)), cells)
    if not _is_list(cells) or not len(points := cells.flatten()):
        return _vertices(np.empty(0, np.int32), np.empty((0, 2))).assign(time=np.nan)
    row = np.repeat(np.arange(len(cells)), pc.list_value_length(cells).fill_null(0).to_numpy())
    if pa.types.is_floating(points.type):  # each cell is one point, and so no line
        row, first, sizes = np.unique(row, return_index=True, return_counts=True)
        if sizes.max() > 3:
            raise TrajFlowError(f"A list in {column.name} is not made of [longitude, latitude] pairs.")
        values, first = numbers(points.to_pandas()), first[sizes > 1]
        return pd.DataFrame({"row": row[sizes > 1], "x": values[first], "y": values[first + 1]})
    fields = _fields(points) if pa.types.is_struct(points.type) else {"coordinates": points}
    roles = columns.position_pair(list(fields)) | columns.find(list(fields), columns.FIX_ROLES)
    pairs = next((field for name, field in fields.items() if name.endswith("coordinates")), None)
    if {"lat", "lon"} <= roles.keys():
        axes = [numbers(fields[roles[role]].to_pandas()) for role in ("lon", "lat")]
    elif pairs is not None and _is_list(pairs) and (width := pc.min(pc.list_value_length(pairs)).as_py()) > 1:
        axes = [numbers(pc.list_element(pairs, at).to_pandas()) for at in range(width)]
    else:
        raise TrajFlowError(f"Found no latitude and longitude in the routes of {column.name}.")
    vertices = _vertices(row, np.column_stack(axes))
    return vertices.assign(time=fields[roles["time"]].to_pandas()) if "time" in roles else vertices


def _parsed(cell: Any) -> Any:
    try:
        return json.loads(cell)
    except (TypeError, ValueError):
        return None  # and counted as a row with no position


def _fields(values: pa.StructArray) -> dict[str, pa.Array]:
    """By dotted name."""
    table = pa.Table.from_arrays(values.flatten(), [field.name for field in values.type])
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    return {name: table[name].combine_chunks() for name in table.column_names}


def _is_list(values: pa.Array) -> bool:
    return isinstance(values, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray)
