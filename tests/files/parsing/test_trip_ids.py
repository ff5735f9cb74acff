import numpy as np
import pandas as pd
import pytest
from files.rides import assert_same, commuters, ride, sizes

from trajflow_core.files import prepare, read_trips

LOGS = commuters(lag=1000).rename(columns={"who": "user_id"})


def test_a_trackers_id_is_a_person_and_a_days_id_is_no_trip():
    assert_same(read_trips(LOGS.rename(columns={"user_id": "tid"})), read_trips(LOGS))
    assert_same(read_trips(LOGS.assign(trip_id="monday")), read_trips(LOGS))
    days = read_trips(LOGS.rename(columns={"user_id": "track_id"}))
    assert (sizes(days), "user_id" in days.table) == ([12] * 6, False)


@pytest.mark.parametrize("fixes", [1, 3])
def test_road_links_are_no_trips_unless_chosen(fixes):
    links = LOGS.assign(segment_id=np.arange(72) // fixes)
    trips, summary = prepare(links)
    assert_same(trips, read_trips(LOGS))
    assert "segment_id was not taken for trips" in str(summary)
    assert read_trips(links.assign(order_id=np.arange(72) // 12 + 10)).table["trip_id"][0] == "10"
    assert (
        len(read_trips(LOGS.assign(segment_id=np.arange(72) // 3), columns={"trip_id": "segment_id"})) == 24
    )


def test_trips_may_run_into_each_other():
    assert sizes(read_trips(ride(40, trip_id=np.arange(40) // 10 + 1))) == [10] * 4


@pytest.mark.parametrize("none", ["NA", "null", "-1", "0"])
def test_words_for_no_trip(none):
    trips, summary = prepare(ride(30, trip_id=np.repeat(["1", none, "2", none, "3"], 6)))
    assert (trips.table["trip_id"].tolist(), +summary.dropped) == (["1", "2", "3"], {"no trip id": 12})


def test_trips_may_be_numbered_from_zero_each_day():
    days = [ride(18, trip_id=np.arange(18) // 6, start=pd.Timestamp(2024, 5, day, 8)) for day in (1, 2, 3, 4)]
    assert sizes(read_trips(pd.concat(days))) == [6] * 12


def test_a_null_word_is_no_mode():
    assert read_trips(ride(trip_id=1, mode=["car", "NA", "NA", "car", "null", "car"])).table[
        "mode"
    ].tolist() == ["CAR"]


@pytest.mark.parametrize("pattern", [[3] * 10 + [2] * 2, ["3D", "2D"], [*"AAAD"], [5, 5, 5, 6]])
def test_a_receivers_mode_is_not_one_of_travel(pattern):
    assert_same(read_trips(LOGS.assign(mode=np.resize(pattern, 72))), read_trips(LOGS))


def test_a_surveys_codes_are_modes():
    assert read_trips(ride(30, mode=np.repeat([1, 4, 1], 10))).table["mode"].tolist() == ["1", "4", "1"]
