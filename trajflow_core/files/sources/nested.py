"""Nested records as plain columns, for JSON and Parquet alike.

A record inside a record gives dotted names, such as `position.latitude`. A list of fixes gives a row
for each, beside the other fields of the record that holds the list.
"""

from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data import limits
from ...errors import Option, TrajFlowError
from ...runtime.ragged import offsets_of
from ..parsing.columns import FIX_ROLES, find, listed
from .headers import IsHeader

TEXT = pa.large_string()


class Flat(NamedTuple):
    table: pa.Table
    origin: np.ndarray  # the row of the nested table that each row came from


def records_table(records: list[Any]) -> pa.Table:
    """Parsed JSON records, with every value as text, since a long id would not survive as a float."""
    array = _array(records)
    return pa.Table.from_struct_array(array) if pa.types.is_struct(array.type) else pa.table({})


def flattened(
    table: pa.Table, is_header: IsHeader, layer: str | None = None, batch: int | None = None
) -> pa.Table:
    """`is_header` tells the names of fixes, and `layer` chooses among several lists of them.

    `batch` numbers the table, if it is one of several from the same source.
    """
    return _flat(table, is_header, layer, batch).table


def _flat(table: pa.Table, is_header: IsHeader, layer: str | None, batch: int | None) -> Flat:
    columns: dict[str, pa.Array] = {}
    lists: dict[str, Flat] = {}
    for name, column in chain.from_iterable(map(_fields, table.column_names, table.columns)):
        if not _is_list(column.type) or not pa.types.is_struct(column.type.value_type):
            columns.setdefault(name, column)
            continue
        column = _whole(column)
        inner = _flat(pa.Table.from_struct_array(column.flatten()), is_header, layer, batch)
        if is_header(_leaves(inner.table.column_names)):
            sizes = pc.list_value_length(column).fill_null(0).to_numpy()
            lists[name] = Flat(inner.table, np.repeat(np.arange(len(table)), sizes)[inner.origin])
    if is_header(_leaves(list(columns))):  # a fix may list other places, such as beacons in sight
        lists = {name: flat for name, flat in lists.items() if "time" in _roles(flat.table.column_names)}
    if not lists:
        return Flat(pa.table(columns), np.arange(len(table)))
    if len(lists) > 1 and layer not in lists:
        choices = (Option("layer", name) for name in list(lists)[:5])
        raise TrajFlowError(f"There are several lists of positions: {listed(list(lists))}.", *choices)
    if len(table) > 1 or batch is not None:  # keeps the lists apart where nothing says whose each is
        columns.setdefault("id", pa.array([f"{batch or 0}-{row}" for row in range(len(table))], TEXT))
    return _with_parents(lists[str(layer)] if layer in lists else next(iter(lists.values())), columns)


def _with_parents(fixes: Flat, parents: dict[str, pa.Array]) -> Flat:
    """Adds the fields of the records that held the fixes, except any that would rival a fix's own."""
    table, own = fixes.table, _roles(fixes.table.column_names)
    if "id" in own and "id" in parents:  # a fix's own id is a mere serial number
        table, own = table.drop_columns(["id"] * ("id" in table.column_names)), own - {"id"}
    for name, column in parents.items():
        if (
            name not in table.column_names
            and not _roles([name]) & own
            and not pa.types.is_nested(column.type)
        ):
            is_text = column.type in (TEXT, pa.string())
            table = table.append_column(
                name, (column.dictionary_encode() if is_text else column).take(fixes.origin)
            )
    return Flat(table, fixes.origin)


def _fields(name: str, column: pa.Array) -> list[tuple[str, pa.Array]]:
    """A column, or its fields if it holds records. GeoJSON shapes become what a CSV file would hold."""
    if _is_list(column.type) and _is_list(column.type.value_type) and _holds_values(column.type.value_type):
        return [(name, _line_as_text(_whole(column)))]
    if not pa.types.is_struct(column.type):
        return [(name, column)]
    fields = dict(zip((field.name for field in column.type), column.flatten(), strict=True))
    if "type" in fields and "coordinates" in fields and _is_list((shape := fields["coordinates"]).type):
        if not _holds_values(shape.type):
            return _fields(name, shape)
        lon, lat = (_item(_whole(shape), at) for at in (0, 1))
        return [(f"{name}.longitude", lon), (f"{name}.latitude", lat)]
    # MongoDB wraps values, as in {"$date": ...}.
    names = [name if len(fields) == 1 and key.startswith("$") else f"{name}.{key}" for key in fields]
    return list(chain.from_iterable(map(_fields, names, fields.values())))


def _line_as_text(lines: pa.Array) -> pa.Array:
    """As [[x,y],[x,y]]."""
    points = lines.flatten()
    x, y = (_item(points, at).cast(pa.string()).fill_null("nan") for at in (0, 1))
    pairs = pc.binary_join_element_wise("[", x, ",", y, "]", "")
    offsets = offsets_of(pc.list_value_length(lines).fill_null(0).to_numpy())
    joined = pc.binary_join(pa.LargeListArray.from_arrays(offsets, pairs), ",")
    return pc.binary_join_element_wise("[", joined, "]", "")


def _item(lists: pa.Array, at: int) -> pa.Array:
    """Null where the list is too short."""
    sizes = pc.list_value_length(lists).fill_null(0).to_numpy()
    return lists.flatten().take(pa.array(offsets_of(sizes)[:-1] + at, mask=sizes <= at))


def _array(values: list[Any]) -> pa.Array:
    """Unlike Arrow's own conversion, this takes fields whose type differs from record to record."""
    types = set(map(type, values))
    if dict in types:
        records = [value if type(value) is dict else {} for value in values]
        names = list(dict.fromkeys(chain.from_iterable(records)))
        if not 0 < len(names) <= limits.FIELDS_PER_RECORD:
            return pa.nulls(len(values), TEXT)
        return pa.StructArray.from_arrays(
            [_array([one.get(name) for one in records]) for name in names], names
        )
    if list in types:
        lists = [value if type(value) is list else [] for value in values]
        sizes = np.fromiter(map(len, lists), np.int64, len(lists))
        return pa.LargeListArray.from_arrays(offsets_of(sizes), _array(list(chain.from_iterable(lists))))
    with suppress(pa.ArrowException, OverflowError):
        return pa.array(values, from_pandas=True).cast(TEXT)
    return pa.array([None if value is None or value != value else str(value) for value in values], TEXT)


def _leaves(names: list[str]) -> tuple[str, ...]:
    """The names, and the last part of each."""
    return (*names, *(name.rpartition(".")[2] for name in names if "." in name))


def _roles(names: list[str]) -> set[str]:
    return set(find(_leaves(names), FIX_ROLES))


def _is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)


def _holds_values(lists: pa.DataType) -> bool:
    return not pa.types.is_nested(lists.value_type)


def _whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
