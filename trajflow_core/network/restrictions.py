"""Turn restrictions, from the ids of ways and nodes to sequences of links that are banned."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..runtime.ragged import offsets_of


class Restriction(NamedTuple):
    """A turn restriction: from the first of `ways` to the last, by way of the node or of the other ways."""

    ways: list[int]  # ids
    node: int | None
    only: bool  # it names the only turn that is allowed, rather than a banned one
    profiles: int  # a bit for each that it binds


def banned_turns(
    edges: pd.DataFrame, restrictions: list[Restriction], node_ids: pd.Index
) -> Iterator[list[int]]:
    """Each as its profiles' bits, and then a sequence of links that they may not follow."""
    if not restrictions:
        return
    tail = edges[["tail", "head"]].to_numpy().ravel()
    way = edges["way_id"].to_numpy().repeat(2)
    leaving, bounds = np.argsort(tail, kind="stable"), offsets_of(np.bincount(tail))
    named = np.flatnonzero(np.isin(way, [restriction.ways[0] for restriction in restrictions]))
    links_of = pd.Series(named).groupby(way[named]).agg(list).to_dict()

    def onward(link: int) -> list[int]:
        node = tail[link ^ 1]
        return leaving[bounds[node] : bounds[node + 1]].tolist()

    def completed(path: list[int], via: list[int], to: int) -> Iterator[list[int]]:
        """The ways of going on from a path, along each of the ways `via` in turn, into the way `to`."""
        for link in onward(path[-1]):
            is_new = link not in path and link ^ 1 not in path
            if not via and way[link] == to:
                yield [*path, link]
            elif via and way[link] == via[0] and is_new:
                yield from completed([*path, link], via[1:], to)
            elif len(path) > 1 and way[link] == way[path[-1]] and is_new:
                yield from completed([*path, link], via, to)

    for (source, *via, to), node, only, profiles in restrictions:
        at = None if node is None else node_ids.get_indexer(pd.Index([node]))[0]
        for first in links_of.get(source, []):
            if at is not None and tail[first ^ 1] != at:
                continue
            paths = list(completed([first], via, to))
            if source == to and not via:  # a U-turn, and not going straight on along the same way
                paths = [path for path in paths if path[1] == first ^ 1]
            if only:
                allowed = {tuple(path[:size]) for path in paths for size in range(1, len(path) + 1)}
                starts = sorted(allowed - set(map(tuple, paths)))
                paths = [
                    [*start, link]
                    for start in starts
                    for link in onward(start[-1])
                    if (*start, link) not in allowed
                ]
            yield from ([profiles, *map(int, path)] for path in paths)
