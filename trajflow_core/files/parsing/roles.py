"""Which column of a source holds what."""

from dataclasses import replace

from ..settings import Settings
from . import columns
from .columns import NoFixesError
from .table import Chunks, Table, head


def roles_of(tables: Chunks, settings: Settings) -> dict[str, str]:
    table = tables.first
    has_shapes = table.vertices is not None or table.crs is not None
    chosen = {role: name for role, name in settings.columns.items() if not _is_axis(name)}
    roles = columns.find(list(table.rows.columns), columns.FIX_ROLES, chosen)
    if table.headerless:
        table = replace(table, rows=head((chunk.rows for chunk in tables), 200))
        roles = columns.guess(table.rows, roles)
    shapes_hold = (has_shapes and not {"lat", "lon"} & chosen.keys()) or "geometry" in chosen
    if {"lat", "lon"} <= roles.keys() and not shapes_hold:
        unused = {"geometry"}
    elif table.vertices is not None:
        unused = {"lat", "lon", "geometry"}
    elif "geometry" in roles:
        unused = {"lat", "lon"}
    else:
        raise NoFixesError(f"Found no latitude and longitude. {_how_to_name(table)}")
    return {role: name for role, name in roles.items() if role not in unused}


def _is_axis(name: object) -> bool:
    return name in ("geometry.x", "geometry.y")


def _how_to_name(table: Table) -> str:
    if table.headerless:
        first = columns.listed([f"{name}: {value}" for name, value in table.rows.iloc[0].items()])
        return f"There is no header: give --column lat=NUMBER --column lon=NUMBER. The columns are {first}."
    names = columns.listed(list(table.rows.columns))
    return f"Give --column lat=NAME --column lon=NAME. The columns are: {names}."
