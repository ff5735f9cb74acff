"""A map's ways as its readers give them, and cutting them at junctions into a Network."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import TrajFlowError
from ..runtime.ragged import items_of, row_of
from .network import Network
from .restrictions import Restriction, banned_turns
from .storage import in_z_order

MAX_POINTS = 100_000_000


class Ways(NamedTuple):
    table: pd.DataFrame  # way_id, name, and the fields of WayTags
    offsets: np.ndarray  # of each way's points
    node: np.ndarray  # an id for each point, which ways that meet there share
    lat: np.ndarray  # in 1 / PER_DEGREE
    lon: np.ndarray
    restrictions: list[Restriction]
    credit: str


def network_of(ways: Ways) -> Network:
    node, node_ids = pd.factorize(ways.node)
    is_last = np.zeros(len(node), bool)
    is_last[ways.offsets[1:] - 1] = True
    is_cut = (np.bincount(node)[node] > 1) | is_last | np.roll(is_last, 1)
    cuts = np.flatnonzero(is_cut)
    first, last = cuts[:-1][~is_last[cuts[:-1]]], cuts[1:][~is_last[cuts[:-1]]]
    points, offsets = items_of(np.c_[first, last + 1].ravel(), 2 * np.arange(len(first)))
    edges = ways.table.take(row_of(ways.offsets)[first])
    fields, junctions = in_z_order(
        edges, offsets, ways.lat[points], ways.lon[points], np.c_[node[first], node[last]]
    )
    banned = list(banned_turns(fields[0], ways.restrictions, pd.Index(node_ids[junctions])))
    return Network(*fields, banned, ways.credit)


def check_size(points: int) -> None:
    if points > MAX_POINTS:
        raise TrajFlowError(
            f"The ways to be read have over {MAX_POINTS:,} points. Use a smaller extract or region."
        )
