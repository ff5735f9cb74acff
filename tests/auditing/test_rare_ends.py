import numpy as np
import pytest
from town import MONDAY, assemble, drive

from trajflow_core.auditing import FAIL, PASS
from trajflow_core.auditing.rare_ends import RarePlaces
from trajflow_core.auditing.targets import Group, Targets
from trajflow_core.files import read_dataset

HOMES = 1000 + 400 * (np.arange(10) + 1j * np.arange(10)[:, None]).ravel()


def to(ends):
    """From one office."""
    random = np.random.default_rng(0)
    return assemble([drive([0, end], MONDAY, 9, random) for end in ends], "CAR", "anyone")


def places_of(ends, person):
    trips = to(ends)
    return RarePlaces.of(Targets(trips, person), [Group(read_dataset(trips), person)], 3)


@pytest.mark.parametrize("members", [50, 100], ids=["against outsiders", "against decoys"])
def test_ends_at_members_homes_fail_and_scattered_ones_pass(members):
    places, member = places_of(HOMES, np.arange(100)), np.arange(100) < members
    scattered = 600 - 400j + np.random.default_rng(1).uniform(0, 4400, (3000, 2)) @ [1, 1j]
    at_homes, anywhere = (places.hits(to(ends)) for ends in (HOMES[member], scattered))
    assert places.finding([at_homes], [member]).verdict == FAIL
    assert (anywhere[~places.is_decoy] > 0).mean() > 0.5  # most homes are hit, by chance
    assert places.finding([anywhere], [member]).verdict == PASS


def test_a_place_is_rare_by_its_people_not_by_its_visits():
    lonely, shared = 1000, 1000j
    places = places_of([lonely] * 200 + [shared] * 3, np.r_[[0] * 199, 1, 0, 1, 2])
    assert places.hits(to([lonely])).any() and not places.hits(to([shared])).any()
