from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from town import MONDAY, assemble, degrees, drive, joined, journey, metres, paths, town, trained

from trajflow_core import TrajFlowError
from trajflow_core.geo import earth, grid
from trajflow_core.privacy.people import people_of
from trajflow_core.privacy.rule import shared

HOME, OFFICE = -4000 + 5000j, -1500 + 6000j
DETOUR = [HOME, -4600 + 6200j, -3500 + 7600j, -3000 + 6300j, -2000 + 7400j, OFFICE]


def loner(user):
    """The same sixty commutes, whatever id they are filed under."""
    random = np.random.default_rng(5)
    return assemble(
        [drive(DETOUR, MONDAY + 86400 * day + 30_000, 9, random) for day in range(60)], "CAR", user
    )


@pytest.fixture(
    scope="module", params=[["loner"], ["loner", "alias-1", "alias-2"]], ids=["one id", "three ids"]
)
def planted(request, trips):
    return trained(joined(trips, *map(loner, request.param)), steps=900)


def retraced(model):
    """The share of trips for the loner's journey that pass near most corners of the detour."""
    trips = model.generate(journey(HOME, OFFICE, 1000, mode="CAR", from_hour=8.3, to_hour=8.3))
    near = [(np.abs(path[:, None] - DETOUR[1:-1]).min(axis=0) < 300).sum() for path in paths(trips)]
    return np.mean(np.array(near) >= 3)


def ends_near_home(model, count):
    trips = model.generate(count, interval=600)
    return (np.abs(metres(trips)[np.r_[trips.first, trips.last]] - HOME) < 200).sum()


def test_no_trip_ends_near_a_lonely_home(planted):
    assert ends_near_home(planted, 50_000) == 0


def test_a_lonely_detour_is_not_retraced(planted):
    assert retraced(planted) < 0.02  # a model that never saw the loner does so by chance 0.4% of the time


def test_without_the_rule_both_would_show(trips):
    model = trained(joined(trips, loner("loner")), steps=900, min_people=1)
    assert ends_near_home(model, 2000) > 20
    assert retraced(model) > 0.05


def test_no_stored_cell_singles_out_a_lonely_home(planted):
    """Any cell that holds the home is so large that it reaches the town too."""
    home, town_corner = grid.codes_at(earth.to_plane(*degrees([HOME, 3000j])))
    checked = [keys for name, keys in planted.recipe.arrays().items() if name.endswith("keys")]
    checked.append(planted.recipe.atlas.keys)
    assert len(checked) == 6
    code, level, _ = grid.parts_of(np.concatenate(checked))
    holds_home = code >> 2 * level == home >> 2 * level
    assert (code >> 2 * level == town_corner >> 2 * level)[holds_home].all()


def test_nobody_counts_for_more_than_the_third_largest():
    group = np.array([0, 0, 0, 0, 0, 1, 1, 1])
    person = np.array([0, 0, 1, 2, 3, 0, 0, 1])
    weight = np.array([30, 30, 5, 2, 1, 9, 9, 9])
    assert shared(group, person, weight, 3).tolist() == [1, 1, 2, 2, 1, 0, 0, 0]
    assert shared(group, person, weight, 1).tolist() == weight.tolist()


@pytest.mark.parametrize("least", [2, 3, 5])
def test_sharing_agrees_with_a_plain_count(least):
    random = np.random.default_rng(least)
    table = pd.DataFrame({"group": random.integers(80, size=500), "person": random.integers(9, size=500)})
    table["weight"] = random.random(500)
    own = table.groupby(["group", "person"])["weight"].sum()
    cap = own.groupby("group").agg(lambda sums: sums.nlargest(least).min() * (len(sums) >= least))
    table["allowed"] = shared(*(table[name].to_numpy(copy=True) for name in table), least)
    expected = np.minimum(own, cap[own.index.get_level_values(0)].to_numpy())
    assert table.groupby(["group", "person"])["allowed"].sum().to_numpy() == pytest.approx(
        expected.to_numpy()
    )


def test_ids_that_share_fixes_are_one_person():
    a, b, c = loner("a").take(slice(30)), loner("b").take(slice(25, 50)), loner("c").take(slice(45, 60))
    people = people_of(joined(a, b, c, town(30, people=2)))
    assert len(set(people[:70])) == 1 and len(set(people)) == 3


def test_data_without_ids_is_refused_unless_told_what_marks_a_person(trips):
    anonymous = replace(trips, table=trips.table.drop(columns="user_id"))
    with pytest.raises(TrajFlowError, match=r"no user ids.*person_per='trip'.*min_people=1"):
        trained(anonymous)
    assert trained(anonymous, steps=20, person_per="trip").card.people == len(trips)


def test_too_few_people_are_refused():
    with pytest.raises(TrajFlowError, match=r"come from 1 person.*min_people=1"):
        trained(joined(loner("a"), loner("b"), loner("c")))


def test_people_who_never_meet_are_refused():
    random = np.random.default_rng(0)
    apart = assemble(
        [drive([n * 1e6, n * 1e6 + 900], MONDAY, 9, random) for n in range(3)], "CAR", list("abc")
    )
    with pytest.raises(TrajFlowError, match="No place in these trips is shared by 3 people"):
        trained(apart)


def test_a_models_folder_holds_no_user_id(folder):
    assert not any(b"resident" in path.read_bytes() for path in folder.iterdir())
