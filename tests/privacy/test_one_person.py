"""Who is one person, and that the steps before the releases treat each person alone."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from town import MONDAY, assemble, drive, joined, town

from trajflow_core import read_trips
from trajflow_core.model import held_out
from trajflow_core.preprocess.mixing import implausible
from trajflow_core.preprocess.outliers import steps_of
from trajflow_core.privacy import people
from trajflow_core.privacy.people import people_of

WAY = [0, 2000, 2000 + 1500j]


def commutes(user, days=range(10), late=0, aside=0, every=10.0):
    random = np.random.default_rng(list(user.encode()))
    corners = np.add(WAY, aside)
    return assemble(
        [drive(corners, MONDAY + 86400 * day + late, 9, random, every) for day in days], "CAR", user
    )


def groups(*parts):
    trips = joined(*parts)
    return set(trips.table["user_id"].groupby(people_of(trips)).agg(frozenset))


def test_ids_that_share_fixes_are_one_person():
    trips = town(60)
    a, b, c = (
        replace(part := trips.take(rows), table=part.table.assign(user_id=user))
        for user, rows in {"a": slice(30), "b": slice(29, 50), "c": slice(49, 60)}.items()
    )
    found = people_of(joined(a, b, c, town(30, people=2, seed=1)))
    assert len(set(found[:62])) == 1 and len(set(found)) == 3


def test_devices_carried_together_are_one_person():
    devices = commutes("phone"), commutes("watch", late=41, every=3), commutes("car", range(3), -70, 30, 25)
    assert groups(*devices) == {frozenset(["phone", "watch", "car"])}


@pytest.mark.parametrize("other", [{"late": 600}, {"aside": 500j}, {"days": range(6, 16)}])
def test_neighbours_and_occasional_companions_stay_apart(other):
    assert len(groups(commutes("one"), commutes("other", **other))) == 2


def test_trips_without_ids_are_one_person():
    trips = town(30)
    assert not people_of(replace(trips, table=trips.table.drop(columns="user_id"))).any()


def test_strangers_in_between_do_not_part_two_devices():
    """On each day the nearest trips to both are those of strangers, who mostly travel at other times."""
    devices = commutes("phone"), commutes("watch", late=150)
    strangers = [
        commutes(f"stranger-{day}-{n}", [day, *(100 * (8 * day + n + 1) + np.arange(2))], late=70 + n)
        for day in range(10)
        for n in range(8)
    ]
    assert groups(*devices, *strangers) >= {frozenset(["phone", "watch"])}


@pytest.mark.parametrize("seed", range(3))
def test_removing_a_person_leaves_the_others_as_they_were(seed, monkeypatch):
    random = np.random.default_rng(seed)
    starts = MONDAY + 86400 * random.integers(25, size=200) + random.uniform(0, 400, 200)
    crowd = assemble([drive([0, 300], start, 9, random) for start in starts], "CAR", np.arange(200) % 40)
    whole = groups(crowd)
    assert 5 < len(whole) < 40
    monkeypatch.setattr(people, "PAIRS_AT_ONCE", 50)
    for person in sorted(whole, key=min)[:8]:
        assert groups(crowd.take(~crowd.table["user_id"].isin(person).to_numpy())) == whole - {person}


def test_a_persons_held_out_days_do_not_depend_on_a_made_up_id():
    """Such ids are row numbers, which change when someone before them is removed."""
    trips = town(300)
    anonymous = replace(trips, table=trips.table.drop(columns="user_id"))

    def held(trips):
        numbers = np.arange(len(trips)).astype(str)
        return held_out(
            read_trips(replace(trips, table=trips.table.assign(trip_id=numbers)), person_per="trip"), 0
        )

    whole = held(anonymous)
    assert whole.any() and np.array_equal(held(anonymous.take(slice(1, None))), whole[1:])


def test_a_leap_is_not_judged_by_the_next_persons():
    def found(*logs):
        lat = np.concatenate(logs)
        starts = np.arange(len(lat)) % 4 == 0
        return implausible(10.0 * np.arange(len(lat)), lat, 0 * lat, steps_of(lat, 0 * lat, starts)).tolist()

    north, south = [0, 0.0001, 0.1, 0.1001], [5, 5.0001, 4.9, 4.9001]
    assert found(north, south) == found(north) == found(south) == []


def test_raw_logs_are_cut_and_labelled_for_each_person_alone():
    """With the time zone given, since otherwise it comes from everyone's places."""
    fixes = town(200, people=8).to_pandas().drop(columns=["trip_id", "mode"])
    spikes = np.random.default_rng(0).random(len(fixes)) < 0.005
    fixes = fixes.assign(lat=fixes["lat"] + 0.05 * spikes)

    def read(fixes):
        trips = read_trips(fixes, modes="infer", timezone="Europe/Berlin")
        starts = np.isin(np.arange(len(trips.time)), trips.first)
        return trips.to_pandas().drop(columns="trip_id").assign(starts=starts)

    alone = [read(own) for _, own in fixes.groupby("user_id")]
    assert read(fixes).equals(pd.concat(alone, ignore_index=True))


def test_whether_anyones_mode_was_missing_does_not_show_in_the_notes():
    """They reach the card without noise."""
    fixes = town(20, people=4).to_pandas()
    unlabelled = fixes.assign(mode=fixes["mode"].mask(fixes["user_id"] == "resident-0"))
    assert read_trips(fixes, modes="infer").notes == read_trips(unlabelled, modes="infer").notes
