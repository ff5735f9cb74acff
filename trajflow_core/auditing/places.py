"""Generated trips that begin or end where only a few people do."""

import numpy as np
from scipy.spatial import KDTree

from ..data.trips import Trips
from ..evaluation.references import ends_of
from ..runtime.groups import groups_of
from .estimates import mean_of
from .findings import Finding
from .targets import Group, Sample

RADIUS = 50.0  # metres
SPOT = 20.0  # a person's ends are thinned to one in each cube this wide,
SPOTS = 48  # so that no more than about this many lie within the radius
MARGIN = 0.02  # over the most that other people's share may be


def rare_ends(generated: Trips, members: Group, outsiders: Sample, min_people: int) -> Finding:
    """Other people's trips end at such places now and then; generated ones should no more often."""
    ends, person = ends_of(members.trips.ends).reshape(-1, 3), np.repeat(members.person, 2)
    _, kept = groups_of(person, *(ends // SPOT).T)
    tree, visitor = KDTree(ends[kept], balanced_tree=False), np.append(person[kept], -1)

    def share_at_rare_places(trips: Trips) -> np.ndarray:
        count = min(SPOTS * min_people, tree.n + 1)
        rows = tree.query(ends_of(trips).reshape(-1, 3), count, distance_upper_bound=RADIUS, workers=-1)[1]
        people = (np.diff(np.sort(visitor[rows]), prepend=-1) > 0).sum(axis=1)
        return ((people > 0) & (people < min_people)).reshape(-1, 2).mean(axis=1)

    usual = mean_of(share_at_rare_places(outsiders.trips), outsiders.person)
    found = mean_of(share_at_rare_places(generated), np.arange(len(generated)))
    return Finding.judged(found, usual.value, usual.high + MARGIN, len(np.unique(outsiders.person)))
