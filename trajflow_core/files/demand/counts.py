"""Observed traffic counts, placed on a network's links."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from ...data.hours import Hours
from ...errors import Advice, TrajFlowError
from ...network import Network
from ...network.locating import NEAR_METRES, Locator
from ...network.profiles import NONE
from ..parsing.columns import listed
from ..parsing.values import numbers
from .closures import checked_modes
from .request_table import RequestTable
from .sites import Sites, hours_in, ids_in, shapes_in, site_table

MAX_COUNTS = 20_000
ROLES = {
    "count": "count counts observed volume aadt adt flow vehicles traffic trips 交通量",
    "direction": "direction dir bearing heading",
}
COMPASS = ["north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest"]
INITIALS = ["n", "ne", "e", "se", "s", "sw", "w", "nw"]
BEARINGS = {
    spelling: 45.0 * at
    for at, (name, short) in enumerate(zip(COMPASS, INITIALS, strict=True))
    for spelling in (name, f"{name}bound", short, f"{short}b")
}
BOTH_WAYS = ("both", "twoway", "2way", "all")


class Counts(NamedTuple):
    """For each count."""

    row: np.ndarray  # in its file
    observed: np.ndarray
    links: np.ndarray  # (counts, 2): its link, and the opposite one if it counts both ways, or else -1
    modes: list[frozenset[str]]  # empty for all
    hours: list[Hours]
    advice: tuple[Advice, ...]


def read_counts(
    source: Sites, network: Network, profiles: Mapping[str, int], encoding: str | None = None
) -> Counts:
    """`profiles` has every mode that there is. A row with a blank count is passed over."""
    with site_table(source, ROLES, encoding) as table:
        if "count" not in table:
            raise TrajFlowError(
                f"Found no column named count. The columns are: {listed(list(table.rows.columns))}."
            )
        table.rows = table.rows[table.filled("count")]
        if not 0 < len(table.rows) <= MAX_COUNTS:
            raise TrajFlowError(f"Give from 1 to {MAX_COUNTS:,} counts, not {len(table.rows):,}.")
        observed, modes = table.amounts("count", "a number of trips"), checked_modes(table, profiles)
        links = _links(
            table, network, [{profiles[mode] for mode in own} or {*profiles.values()} for own in modes]
        )
        table.refuse(
            links[:, 0] < 0,
            f"no link for these modes, and in this direction, lies within {NEAR_METRES:g} m.",
        )
        return Counts(table.rows.index.to_numpy(), observed, links, modes, hours_in(table), table.advice())


def _links(table: RequestTable, network: Network, profiles: list[set[int]]) -> np.ndarray:
    shapes, bearing, locator = shapes_in(table), _bearings(table), Locator(network)
    given = ids_in(table, "link", np.arange(len(network.length)), shapes)
    table.refuse(
        pd.isna(shapes) & np.isnan(given),
        f"give lat and lon, a geometry or a link. The columns are: {listed(list(table.rows.columns))}.",
    )
    allowed = np.array([network.allows(profile) for profile in range(NONE + 1)])
    usable = {own: np.logical_or.reduce(allowed[[*own]]) for own in map(frozenset, profiles)}
    links = np.full((len(shapes), 2), -1)
    for row, shape in enumerate(shapes):
        point = None if shape is None else _middle(shape)
        # Beside a shape, a link's number may be another map's.
        if not np.isnan(given[row]) and (point is None or locator.is_near(int(given[row]), point)):
            links[row, 0] = given[row]
        else:
            found = locator.links_at(point, bearing[row], usable[frozenset(profiles[row])])
            links[row, : len(found)] = found
    return links


def _middle(shape: shapely.Geometry) -> shapely.Point:
    return shape.interpolate(0.5, normalized=True) if shapely.get_dimensions(shape) == 1 else shape.centroid


def _bearings(table: RequestTable) -> np.ndarray:
    """Degrees clockwise from north, or NaN for both ways."""
    if "direction" not in table:
        return np.full(len(table.rows), np.nan)
    words = table.labels("direction").str.lower().str.replace(r"[\W_]", "", regex=True)
    bearing = words.map(BEARINGS).astype(float).fillna(pd.Series(numbers(table["direction"])))
    valid = (bearing.between(0, 360) | words.isin(BOTH_WAYS)).to_numpy()
    table.check("direction", valid, "a direction such as N, southbound, 270 or both")
    return bearing.to_numpy()
