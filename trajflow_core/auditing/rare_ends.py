"""Whether generated trips begin or end at members' rare places more often than at like places."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..data.trips import Trips
from ..evaluation.references import endpoints_xyz
from ..geo import earth
from ..runtime.groups import groups_of
from ..runtime.parallel import THREADS
from ..runtime.ragged import row_of
from .estimates import Estimate, bootstrap_weights
from .findings import Finding
from .targets import Group, Targets

RADIUS = 50.0  # metres
THINNING = 20.0  # a person's ends are thinned to one in each cube this wide,
MAX_ENDS_PER_PERSON = 48  # so that no more than about this many lie within the radius
DECOY_METRES = 3 * RADIUS  # at least, from the end
MAX_RATIO = 2.0
SMOOTHING = 0.01  # added to both mean hits, so that a stray one among none is no large ratio


@dataclass(frozen=True, eq=False)
class RarePlaces:
    """Ends of the target trips at which few people's trips end, and decoys.

    A decoy is a fix a little way along the same trip, where as few end. It is on a street of the same
    neighbourhood, so it stands in for an outsider's place when a model has no outsiders.
    """

    xyz: np.ndarray
    trip: np.ndarray  # among the targets
    is_decoy: np.ndarray
    person: np.ndarray  # by target trip

    @staticmethod
    def of(targets: Targets, everyone: Sequence[Group], min_people: int) -> "RarePlaces":
        """Rare means fewer than `min_people`, members and outsiders counted alike."""
        trips, trip = targets.trips, row_of(targets.trips.offsets)
        xyz = earth.to_space(trips.lat, trips.lon)
        decoy = np.full((2, len(trips)), -1)  # the fix nearest along the trip to each end that is far enough
        for side, (end, direction) in enumerate(((trips.first, 1), (trips.last, -1))):
            away = np.flatnonzero(np.linalg.norm(xyz - xyz[end[trip]], axis=1) >= DECOY_METRES)[::direction]
            own, first = np.unique(trip[away], return_index=True)
            decoy[side, own] = away[first]
        ends = np.r_[trips.first, trips.last]
        distinct = groups_of(targets.person[trip[ends]], *(xyz[ends] // THINNING).T)[1]
        fix = np.stack([ends[distinct], decoy.ravel()[distinct]])
        rare = _people_ending_at(xyz[fix.ravel()], everyone, min_people).reshape(2, -1) < min_people
        is_decoy, at = np.nonzero(rare & rare[0] & (fix >= 0))
        return RarePlaces(xyz[fix[is_decoy, at]], trip[fix[0, at]], is_decoy > 0, targets.person)

    def hits(self, generated: Trips) -> np.ndarray:
        """log(1 + generated ends) at each place: the logarithm keeps a few busy ones from deciding."""
        tree = KDTree(endpoints_xyz(generated).reshape(-1, 3), balanced_tree=False)
        return np.log1p(tree.query_ball_point(self.xyz, RADIUS, return_length=True, workers=THREADS))

    def finding(self, hits: Sequence[np.ndarray], members: Sequence[np.ndarray]) -> Finding:
        """From some models' hits, and for each the mask of its members' target trips."""
        if not hits:
            return Finding.unmeasured(1.0, MAX_RATIO)
        member = np.array(members)
        own = member[:, self.trip] & ~self.is_decoy
        like = self.is_decoy[None] if member.all() else ~member[:, self.trip] & ~self.is_decoy
        weights = bootstrap_weights(self.person)[:, self.trip]
        at_own, at_like = (
            weights @ (side * hits).sum(axis=0) / (weights @ side.sum(axis=0) + 1e-9) + SMOOTHING
            for side in (own, like)
        )
        people = min(
            len(np.unique(self.person[side.any(axis=0)])) for side in (member, ~member) if side.any()
        )
        estimate = Estimate.of(np.log(at_own / at_like), people).as_ratio()
        return Finding.judged(estimate, 1.0, MAX_RATIO, people)


def _people_ending_at(places: np.ndarray, everyone: Sequence[Group], enough: int) -> np.ndarray:
    """Within the radius; counts above `enough` may be too low."""
    ends = np.concatenate([endpoints_xyz(group.trips.ends).reshape(-1, 3) for group in everyone])
    person = np.concatenate([group.person for group in everyone]).repeat(2)
    _, kept = groups_of(person, *(ends // THINNING).T)
    tree, visitor = KDTree(ends[kept], balanced_tree=False), np.append(person[kept], -1)
    count = min(MAX_ENDS_PER_PERSON * enough, tree.n + 1)
    rows = tree.query(places, count, distance_upper_bound=RADIUS, workers=THREADS)[1]
    return (np.diff(np.sort(visitor[rows]), prepend=-1) > 0).sum(axis=1)
