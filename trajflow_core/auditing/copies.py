"""Generated trips that single out one person's real trip, even if jittered, trimmed or reversed."""

from typing import NamedTuple

import numpy as np

from ..data.trips import Trips
from ..runtime.parallel import mapped
from .estimates import Contest
from .findings import Finding
from .nearness import Gaps, Library, Routes, nearest_other
from .targets import Group, Sample

BY_CHANCE, MOST = 0.05, 0.10
RISKIEST = 12
EXACT = 0.05  # metres, below which positions are rounded


class Pairs(NamedTuple):
    """Row by row, a generated trip and the real one that it singles out. Private: these are real trips."""

    generated: Trips
    real: Trips
    metres: np.ndarray  # from the generated trip to the real one
    others_metres: np.ndarray  # and to the nearest of anyone else


def copies(generated: Trips, members: Group, outsiders: Sample) -> tuple[Finding, Pairs]:
    """A trip singles out a real one if it is much nearer to it than to any other person's."""
    near = _nearest(Routes.of(Trips.concat([generated, outsiders.trips])), members)
    owners, trip = members.person[near.rows], np.arange(len(near.rows))
    made = trip < len(generated)

    views = []
    for metres in (near.whole, near.part):
        best = trip, metres.argmin(axis=1)
        others = nearest_other(metres, owners, owners[best])
        ratio = (metres[best] + EXACT) / (others + EXACT)
        views.append([np.quantile(ratio[~made], BY_CHANCE) / ratio, near.rows[best], metres[best], others])
    risk, row, own, others = np.where(views[0][0] >= views[1][0], views[0], views[1])

    share = Contest(made, np.r_[trip[made], outsiders.person]).caught(risk, BY_CHANCE)
    top = np.argsort(-risk[made])[:RISKIEST]
    return (
        Finding.judged(share, BY_CHANCE, MOST, len(np.unique(outsiders.person))),
        Pairs(generated.take(top), members.trips.take(row[top].astype(int)).load(), own[top], others[top]),
    )


def _nearest(routes: Routes, members: Group) -> Gaps:
    """From each batch of the members' trips, the few candidates that can decide whom a route singles out."""
    dataset, person = members

    def decisive(routes: Routes, batch: tuple[np.ndarray, Trips]) -> list[np.ndarray]:
        near = Library(Routes.of(batch[1])).near(routes)
        rows, columns = batch[0][near.rows], []
        for metres in (near.whole, near.part):
            best = metres.argmin(axis=1, keepdims=True)
            same = person[rows] == person[np.take_along_axis(rows, best, 1)]
            columns += [best[:, 0], np.where(same, np.inf, metres).argmin(axis=1), metres.argmax(axis=1)]
        return [np.take_along_axis(table, np.stack(columns, 1), 1) for table in (rows, near.part, near.whole)]

    return Gaps(*map(np.hstack, zip(*mapped(decisive, dataset.batches(), routes), strict=True)))
