"""Generated trips that single out one person's real trip, even if jittered, trimmed or reversed."""

from typing import NamedTuple

import numpy as np

from ..data.trips import Trips
from ..runtime.parallel import mapped
from .estimates import BootstrapROC
from .findings import Finding
from .neighbours import Distances, NeighbourIndex, ResampledPaths, nearest_of_others
from .targets import Group, GroupSample

CHANCE_SHARE = 0.05  # of outsiders' trips that are flagged, which sets the threshold
MAX_SHARE = 0.10  # of generated trips that may be flagged
RISKIEST = 12  # pairs kept to be shown
ROUNDING = 0.05  # metres, below which positions are rounded


class ClosestPairs(NamedTuple):
    """Row by row, a generated trip and the real one that it singles out. Private: these are real trips."""

    generated: Trips
    real: Trips
    metres: np.ndarray  # from the generated trip to the real one
    others_metres: np.ndarray  # and to the nearest of anyone else


def copies(generated: Trips, members: Group, outsiders: GroupSample) -> tuple[Finding, ClosestPairs]:
    """A trip singles out a real one if it is much nearer to it than to any other person's."""
    near = _nearest(ResampledPaths.of(Trips.concat([generated, outsiders.trips])), members)
    owners, trip = members.person[near.rows], np.arange(len(near.rows))
    is_generated = trip < len(generated)

    by_distance = []
    for metres in (near.two_way, near.one_way):
        best = trip, metres.argmin(axis=1)
        others = nearest_of_others(metres, owners, owners[best])
        ratio = (metres[best] + ROUNDING) / (others + ROUNDING)
        by_distance.append(
            [np.quantile(ratio[~is_generated], CHANCE_SHARE) / ratio, near.rows[best], metres[best], others]
        )
    risk, row, own, others = np.where(by_distance[0][0] >= by_distance[1][0], by_distance[0], by_distance[1])

    share = BootstrapROC(is_generated, np.r_[trip[is_generated], outsiders.person]).tpr_at(risk, CHANCE_SHARE)
    top = np.argsort(-risk[is_generated])[:RISKIEST]
    return (
        Finding.judged(share, CHANCE_SHARE, MAX_SHARE, len(np.unique(outsiders.person))),
        ClosestPairs(
            generated.take(top), members.trips.take(row[top].astype(int)).load(), own[top], others[top]
        ),
    )


def _nearest(paths: ResampledPaths, members: Group) -> Distances:
    """From each batch of the members' trips, the few candidates that can decide whom a path singles out."""
    dataset, person = members

    def decisive(paths: ResampledPaths, batch: tuple[np.ndarray, Trips]) -> list[np.ndarray]:
        near = NeighbourIndex(ResampledPaths.of(batch[1])).near(paths)
        rows, columns = batch[0][near.rows], []
        for metres in (near.two_way, near.one_way):
            best = metres.argmin(axis=1, keepdims=True)
            same = person[rows] == person[np.take_along_axis(rows, best, 1)]
            columns += [best[:, 0], np.where(same, np.inf, metres).argmin(axis=1), metres.argmax(axis=1)]
        return [
            np.take_along_axis(table, np.stack(columns, 1), 1) for table in (rows, near.one_way, near.two_way)
        ]

    return Distances(*map(np.hstack, zip(*mapped(decisive, dataset.batches(), paths), strict=True)))
