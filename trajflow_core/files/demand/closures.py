"""Closed roads, from shapes or names to a network's links."""

import difflib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ...data.hours import Hours
from ...errors import Option, TrajFlowError
from ...network import Network
from ...network.detours import Closure
from ...network.locating import Locator
from ...network.profiles import NONE, RAIL
from ..parsing.columns import listed
from ..sources.encoding import read_text
from ..sources.unpacking import blaming
from .request_table import RequestTable
from .sites import Sites, hours_in, ids_in, modes_in, shapes_in, site_table

Closed = Sites | Sequence[Sites]  # in a list, text is a road's name
Kind = tuple[frozenset[str], Hours]  # the modes and hours of a closure

MAX_KINDS = 50
ROLES = {"road": "road roadname street streetname 道路名", "name": "name", "way_id": "wayid osmid"}


def read_closures(
    source: Closed, network: Network, profiles: Mapping[str, int], encoding: str | None = None
) -> list[Closure]:
    """One closure for each combination of modes and hours. `profiles` has every mode that there is."""
    closed: dict[Kind, np.ndarray] = defaultdict(lambda: np.zeros(len(network.edges), bool))
    for one in _tables(source, encoding):
        with site_table(one, ROLES, encoding) as table:
            kinds = list(zip(checked_modes(table, profiles), hours_in(table), strict=True))
            if len({*kinds, *closed}) > MAX_KINDS:
                raise TrajFlowError(f"Closures may have {MAX_KINDS} combinations of modes and hours at most.")
            found = _edges(table, network, [{profiles[mode] for mode in modes} for modes, _ in kinds])
            table.refuse(np.array([not len(edges) for edges in found]), "this closes nothing on the network.")
        for kind, edges in zip(kinds, found, strict=True):
            closed[kind][edges] = True
    return [Closure(edges.repeat(2), *kind) for kind, edges in closed.items()]


def _tables(source: Closed, encoding: str | None) -> list[Sites]:
    """Names, in a list or on the lines of a text file, make a table of their own."""
    tables: list[Sites] = []
    names: list[str] = []
    sources = [Path(source)] if isinstance(source, str | Path) else source
    for one in [sources] if isinstance(sources, pd.DataFrame) else sources:
        if isinstance(one, str):
            names.append(one)
        elif isinstance(one, Path) and one.suffix.lower() == ".txt":
            with blaming(one):
                names += read_text(one.expanduser(), encoding).splitlines()
        else:
            tables.append(one)
    if names := [name for name in names if name.strip()]:
        tables.append(pd.DataFrame({"road": names}))
    if not tables:
        raise TrajFlowError("No road is named to close.", Option("close"))
    return tables


def checked_modes(table: RequestTable, profiles: Mapping[str, int]) -> list[frozenset[str]]:
    modes = modes_in(table)
    unknown = [own - profiles.keys() for own in modes]
    table.refuse(
        np.array([*map(bool, unknown)]),
        f"there is no mode {listed(sorted(frozenset().union(*unknown)))}. "
        f"The modes are {listed([*profiles])}.",
    )
    return modes


def _edges(table: RequestTable, network: Network, profiles: list[set[int]]) -> list[np.ndarray]:
    """Each row's. A `road` narrows a shape, and a shape's `name` is only its label."""
    shapes, locator = shapes_in(table), Locator(network)
    link = ids_in(table, "link", np.arange(len(network.length)), shapes)
    way = ids_in(table, "way_id", network.edges["way_id"].to_numpy(), shapes)
    unplaced = pd.isna(shapes) & np.isnan(link) & np.isnan(way)
    roads = table.labels("road").fillna(table.labels("name").where(unplaced))
    table.refuse(
        unplaced & roads.isna().to_numpy(),
        "give a geometry, lat and lon, a road's name, a way_id or a link. "
        f"The columns are: {listed(list(table.rows.columns))}.",
    )
    name_of, names = pd.factorize(_comparable(network.edges["name"]))
    _check_names(table, roads, names, network)
    road_of = names.get_indexer(pd.Index(_comparable(roads)))
    allowed = np.array([network.allows(profile).reshape(-1, 2).any(axis=1) for profile in range(NONE + 1)])
    streets = allowed[:RAIL].any(axis=0)

    def edges_of(row: int) -> np.ndarray:
        usable = np.logical_or.reduce(allowed[[*profiles[row]] or slice(None)])
        if road_of[row] >= 0:
            usable &= name_of == road_of[row]
        if shapes[row] is not None:
            # Unless modes are given, a railway under or beside a closed street keeps running.
            found = locator.edges_under(shapes[row], usable if profiles[row] else usable & streets)
            return found if len(found) else locator.edges_under(shapes[row], usable)
        if not np.isnan(link[row]):
            return np.array([int(link[row]) >> 1])
        return np.flatnonzero(
            usable & (np.isnan(way[row]) | (network.edges["way_id"].to_numpy() == way[row]))
        )

    return [edges_of(row) for row in range(len(table.rows))]


def _comparable(names: pd.Series) -> pd.Series:
    """Without case, spaces or punctuation, so that US-101 is US 101."""
    tidy = (
        names.astype("str")
        .str.normalize("NFKC")
        .str.lower()
        .str.replace(r"[\s\-.,'\x{2019}]", "", regex=True)
    )
    return tidy.where(tidy != "")


def _check_names(table: RequestTable, roads: pd.Series, names: pd.Index, network: Network) -> None:
    if (unknown := (roads.notna() & ~_comparable(roads).isin(names)).to_numpy()).any():
        wanted = roads[unknown].iloc[0]
        alike = difflib.get_close_matches(wanted, network.edges["name"].dropna().unique().tolist())
        hint = f" It has {listed(alike)}." if alike else ""
        table.refuse(unknown, f"the network has no road named {wanted!r}.{hint}")
