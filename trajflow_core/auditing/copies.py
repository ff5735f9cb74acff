"""Generated trips that single out one person's real trip, even if jittered, trimmed or reversed."""

from typing import NamedTuple

import numpy as np

from ..data import dataset
from ..data.trips import Trips
from ..runtime.parallel import mapped
from .estimates import ROC, Estimate, bootstrap_weights
from .findings import Finding
from .neighbours import Distances, NeighbourIndex, ResampledPaths, nearest_of_others
from .targets import Group, Targets

CHANCE_SHARE = 0.05  # of other people's real trips that are flagged, which sets the threshold
MAX_SHARE = 0.10  # of generated trips that may be flagged
RISKIEST = 12  # pairs kept to be shown
ROUNDING = 0.05  # metres, below which positions are rounded
FEWEST_PARTS = 5  # of the members, searched one at a time
IGNORED = 1e9  # metres from a trip to those of its own person


class ClosestPairs(NamedTuple):
    """Row by row, a generated trip and the real one that it singles out. Private: these are real trips."""

    generated: Trips
    real: Trips
    metres: np.ndarray  # from the generated trip to the real one
    others_metres: np.ndarray  # and to the nearest of anyone else


def copies(generated: Trips, members: Group, real: Targets) -> tuple[Finding, ClosestPairs]:
    """A trip singles out a real one if it is much nearer to it than to any other person's.

    `real` trips show how often that happens by chance. They may be members', as none is compared with its
    own person's.
    """
    paths = ResampledPaths.of(Trips.concat([generated, real.trips]))
    near = _nearest(paths, np.r_[np.full(len(generated), -1), real.person], members)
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

    weights = bootstrap_weights(np.r_[-1 - trip[is_generated], real.person])
    people = len(np.unique(real.person))
    share = Estimate.of(ROC(risk, is_generated, weights).tpr_at(CHANCE_SHARE), people).as_share()
    top = np.argsort(-risk[is_generated])[:RISKIEST]
    return (
        Finding.judged(share, CHANCE_SHARE, MAX_SHARE, people),
        ClosestPairs(
            generated.take(top), members.trips.take(row[top].astype(int)).load(), own[top], others[top]
        ),
    )


def _nearest(paths: ResampledPaths, whose: np.ndarray, members: Group) -> Distances:
    """From each part of the members' trips, the few candidates that can decide whom a path singles out.

    Parts are by person, so that someone's many trips along one route crowd others out of only one part.
    """
    person = members.person
    count = min(max(FEWEST_PARTS, -(-len(person) // dataset.TRIPS_PER_BATCH)), len(person))
    parts = np.array_split(np.argsort(person % count, kind="stable"), count)

    def decisive(paths: ResampledPaths, part: np.ndarray) -> list[np.ndarray]:
        near = NeighbourIndex(ResampledPaths.of(members.trips.take(part).load())).near(paths)
        rows, columns = part[near.rows], []
        distances = np.where(person[rows] == whose[:, None], IGNORED, [near.one_way, near.two_way])
        for metres in distances:
            best = metres.argmin(axis=1, keepdims=True)
            same = person[rows] == person[np.take_along_axis(rows, best, 1)]
            columns += [best[:, 0], np.where(same, np.inf, metres).argmin(axis=1), metres.argmax(axis=1)]
        return [np.take_along_axis(table, np.stack(columns, 1), 1) for table in (rows, *distances)]

    return Distances(*map(np.hstack, zip(*mapped(decisive, parts, paths), strict=True)))
