"""Generated trips that begin or end where only a few people do."""

import numpy as np
from scipy.spatial import KDTree

from ..data.trips import Trips
from ..evaluation.references import endpoints_xyz
from ..runtime.groups import groups_of
from .estimates import bootstrap_mean
from .findings import Finding
from .targets import Group, GroupSample

RADIUS = 50.0  # metres
THINNING = 20.0  # a person's ends are thinned to one in each cube this wide,
MAX_ENDS_PER_PERSON = 48  # so that no more than about this many lie within the radius
MARGIN = 0.02  # over the most that other people's share may be


def rare_ends(generated: Trips, members: Group, outsiders: GroupSample, min_people: int) -> Finding:
    """Other people's trips end at such places now and then; generated ones should no more often."""
    ends, person = endpoints_xyz(members.trips.ends).reshape(-1, 3), np.repeat(members.person, 2)
    _, kept = groups_of(person, *(ends // THINNING).T)
    tree, visitor = KDTree(ends[kept], balanced_tree=False), np.append(person[kept], -1)

    def share_at_rare_places(trips: Trips) -> np.ndarray:
        count = min(MAX_ENDS_PER_PERSON * min_people, tree.n + 1)
        rows = tree.query(
            endpoints_xyz(trips).reshape(-1, 3), count, distance_upper_bound=RADIUS, workers=-1
        )[1]
        people = (np.diff(np.sort(visitor[rows]), prepend=-1) > 0).sum(axis=1)
        return ((people > 0) & (people < min_people)).reshape(-1, 2).mean(axis=1)

    usual = bootstrap_mean(share_at_rare_places(outsiders.trips), outsiders.person)
    found = bootstrap_mean(share_at_rare_places(generated), np.arange(len(generated)))
    return Finding.judged(found, usual.value, usual.high + MARGIN, len(np.unique(outsiders.person)))
