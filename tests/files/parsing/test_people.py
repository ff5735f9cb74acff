import uuid

import numpy as np
import pandas as pd
import pytest
from files.rides import START, assert_same, commuters, cures, northward, refusal, ride, sizes

from trajflow_core.files import prepare, read_trips


def people(source, **options):
    return read_trips(source, **options).table["user_id"].tolist()


def twice(*names):
    return [name for name in names for _ in range(2)]


@pytest.mark.parametrize("seconds", [5, 30, 300])
@pytest.mark.parametrize("count", [2, 3, 6])
def test_an_unknown_column_that_parts_travellers_is_the_person(seconds, count):
    logs = commuters(count, seconds, lag=seconds / count, fixes=20)
    noise = np.random.default_rng(0).integers(4, size=len(logs))
    trips, summary = prepare(
        logs.assign(id=logs.index, bars=noise, geohash=logs["lat"].round(2).astype("str"))
    )
    assert_same(trips, read_trips(logs.rename(columns={"who": "user_id"})))
    assert "kept apart by who" in str(summary)


@pytest.mark.parametrize("seconds", [5, 30, 300])
def test_mixed_logs_with_nothing_to_part_them_are_refused(seconds):
    logs = commuters(3, seconds, lag=seconds / 3, fixes=20).drop(columns="who")
    assert ("columns", {"user_id": "NAME"}) in cures(refusal(logs))
    assert "Their ids: all." in refusal(logs.assign(user_id="all")).text


def test_trusted_ids_are_not_judged():
    logs = commuters(3, 300).drop(columns="who")
    assert ("trust_ids", True) in cures(refusal(logs))
    assert sizes(read_trips(logs, trust_ids=True)) == [36, 36]


def test_one_shared_id_among_sound_ones_is_dropped_and_named():
    logs = commuters(6, 300)
    trips, summary = prepare(logs.assign(user_id=logs.pop("who").replace({"p0": "pool", "p2": "pool"})))
    assert trips.table["user_id"].tolist() == twice("p1", "p3", "p4", "p5")
    assert +summary.dropped == {"several travellers under one id": 48}
    assert "Their ids: pool." in str(summary)


def test_one_travellers_faults_are_not_a_second_traveller():
    seconds = np.arange(0, 3000, 5)
    stale = northward(15 * (seconds // 60 * 60), seconds)  # a new position only once a minute
    spiky = northward(8 * seconds, seconds, provider=np.where(seconds % 100 == 50, "network", "gps"))
    spiky.loc[spiky["provider"] == "network", "lon"] += 0.03
    shuttle = northward(np.abs(8 * seconds % 4000 - 2000)[::12], seconds[::12])
    for log in (stale, spiky, shuttle):
        trips, summary = prepare(log)
        assert (len(trips), set(+summary.dropped) - {"spike"}) == (1, set())


def test_ids_that_may_be_trips_or_devices_make_no_more_people():
    logs = commuters(3, 300)
    sessions = logs.assign(session=np.arange(len(logs)) // 12).drop(columns="who")
    assert (sizes(read_trips(sessions)), "user_id" in read_trips(sessions).table) == ([12] * 6, False)
    two_phones = logs.rename(columns={"who": "device_id"})
    assert people(two_phones.assign(user_id=two_phones["device_id"].replace({"p1": "p0"}))) == [
        *["p0"] * 4,
        *["p2"] * 2,
    ]


@pytest.mark.parametrize("blank", [None, "", "NULL", "n/a", "\\N", "-1"])
def test_the_fuller_of_two_id_columns_is_the_person(blank):
    logs = commuters(3, 300).rename(columns={"who": "vehicle_id"})
    assert people(logs.assign(driver_id=["d"] * 24 + [blank] * 48)) == twice("p0", "p1", "p2")


def test_a_kind_of_phone_is_no_person():
    logs = commuters(3, 300)
    for kinds in (["Android", "Android", "iPhone"], ["Pixel", "Pixel", "Galaxy"]):
        assert people(logs.assign(device=np.repeat(kinds, 24))) == twice("p0", "p1", "p2")


def test_the_id_of_those_who_opted_out_is_dropped():
    logs = commuters()
    trips, summary = prepare(
        logs.assign(maid=logs.pop("who").replace({"p0": "000", "p1": str(uuid.UUID(int=0))}))
    )
    assert (trips.table["user_id"].tolist(), +summary.dropped) == (twice("000", "p2"), {"placeholder id": 24})


def test_letter_case_makes_no_second_person_even_across_sources():
    log = ride(user_id="Ab")
    trips = read_trips([log[::2], log[1::2].assign(user_id="AB")])
    assert (trips.table["user_id"].tolist(), sizes(trips)) == (["Ab"], [6])


@pytest.mark.parametrize(
    ("names", "lag", "columns"),
    [
        (("household_id", "person_id"), 2000, {}),
        (("Haushalt", "Glied"), 75, {}),
        (("family_no", "person_id"), 75, {}),
        (("a", "b"), 2000, {"user_id": "a+b"}),
        (("a", "b"), 2000, {"user_id": ["a", "b"]}),
    ],
)
def test_a_person_of_two_columns(names, lag, columns):
    ids = dict(zip(names, (np.repeat([70, 71], 48), np.tile(np.repeat([1, 2], 24), 2)), strict=True))
    logs = commuters(4, 150, lag).drop(columns="who").assign(**ids)
    assert people(logs, columns=columns) == twice("70/1", "70/2", "71/1", "71/2")


@pytest.mark.parametrize("name", ["participant_code", "TruckNo", "household_id"])
def test_people_who_never_travel_together_are_told_by_a_likely_name(name):
    assert people(commuters(lag=1000).rename(columns={"who": name})) == twice("p0", "p1", "p2")


def test_an_account_is_no_person():
    logs = commuters(lag=1000).rename(columns={"who": "device_id"})
    assert people(logs.assign(user="analyst")) == twice("p0", "p1", "p2")


def test_rounded_ids_are_refused_unless_chosen():
    log = ride(imei="8.61234E+14")
    assert "rounded the ids in imei, such as 8.61234E+14" in refusal(log).text
    assert people(log, columns={"user_id": "imei"}) == ["8.61234E+14"]
    assert people(log.assign(tracker="a")) == ["a"]
    assert "such as 861234000000000" in refusal(ride(imei=8.61234e14)).text


def test_binary_ids():
    key = uuid.UUID(int=2**127 + 5)
    logs = [ride(user_id=value, start=START) for value in (key.bytes, b"\xff\x01", b"plain")]
    assert people(pd.concat(logs)) == [str(key), "ff01", "plain"]
