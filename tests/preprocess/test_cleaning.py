import numpy as np
import pandas as pd
import pytest
from files.rides import METRE, START, assert_same, cures, northward, refusal, ride, sizes, two_rides

from trajflow_core.errors import TrajFlowError
from trajflow_core.files import NoTripsError, prepare, read_trips
from trajflow_core.geo import earth


def commute(pause_minutes=30, noise=0.0, **options):
    """Ten minutes at home, a 1,200 m walk, a pause, the walk back and home again, in 5 s fixes."""
    seconds = np.cumsum([0, 600, 900, pause_minutes * 60, 900, 600])
    time = np.arange(0, seconds[-1], 5)
    metres = np.interp(time, seconds, [0, 0, 1200, 1200, 0, 0])
    return northward(metres + np.random.default_rng(0).normal(0, noise, len(time)), time, **options)


@pytest.mark.parametrize("noise", [0, 10])
def test_a_log_is_split_at_its_stays(noise):
    trips, summary = prepare(commute(noise=noise))
    ends = (np.column_stack([trips.lat[trips.first], trips.lat[trips.last]]) - 35.6) / METRE
    np.testing.assert_allclose(ends, [[0, 1200], [1200, 0]], atol=40)
    np.testing.assert_allclose(trips.duration, 900, atol=90)
    assert summary.fixes_read == summary.fixes_kept + summary.dropped.total()


def test_a_short_wait_is_no_stay_unless_told():
    assert len(read_trips(commute(pause_minutes=3))) == 1
    assert len(read_trips(commute(pause_minutes=3), stay_minutes=2)) == 2


def test_a_slow_walk_is_no_stay():
    assert sizes(read_trips(northward(np.arange(0, 1000, 2.5), np.arange(0, 2000, 5)))) == [400]


def test_a_log_is_split_at_gaps_that_are_long_for_its_rhythm():
    minutes = np.array([0, 1, 2, 3, 30, 31, 32])
    assert sizes(read_trips(northward(minutes * 300, minutes * 60))) == [4, 3]
    assert sizes(read_trips(northward(np.arange(7) * 9000, np.arange(7) * 1800))) == [7]


def test_standing_still_is_no_trip():
    with pytest.raises(NoTripsError) as error:
        read_trips(northward([0, 3, 1, 2] * 5))
    assert (error.value.summary.dropped.total(), cures(error.value)) == (20, [("stay_radius", None)])


@pytest.mark.parametrize("marked", [{}, {"trip_id": 1}])
@pytest.mark.parametrize("at", [[0], [1], [9], [18], [19], [8, 9], [5, 7], [4, 12]])
def test_spikes_are_removed(at, marked):
    fixes = ride(20, **marked)
    fixes.loc[at, "lon"] += 0.5
    trips, summary = prepare(fixes)
    np.testing.assert_array_equal(trips.lat, fixes["lat"].drop(at))
    assert +summary.dropped == {"spike": len(at)}


def test_a_flight_is_no_spike():
    assert sizes(read_trips(northward(np.arange(30) * 15_000))) == [30]


@pytest.mark.parametrize(
    "fixes", [two_rides(), pd.concat([commute(user_id="a"), commute(user_id="b", lon=139.9)])]
)
def test_row_order_and_repeats_change_nothing(fixes):
    trips, summary = prepare(pd.concat([fixes, fixes[::3]]).sample(frac=1, random_state=1))
    assert_same(trips.take(np.argsort(trips.table["trip_id"].to_numpy())), read_trips(fixes))
    assert summary.dropped["repeated"] == len(fixes[::3])


@pytest.mark.parametrize("at", [0, 3, 5])
def test_of_two_places_at_one_time_the_one_on_the_way_is_kept(at):
    fixes = ride(trip_id=1)
    ghost = fixes.iloc[[at]].assign(lon=139.72)
    for rows in ([ghost, fixes], [fixes, ghost]):
        trips, summary = prepare(pd.concat(rows))
        assert_same(trips, read_trips(fixes))
        assert +summary.dropped == {"two places at one time": 1}


def test_every_dropped_fix_has_a_reason():
    fixes = pd.concat([ride(8, trip_id="a"), ride(1, trip_id="b"), ride(2, trip_id=None)], ignore_index=True)
    fixes.loc[2, ["lat", "lon"]] = 0
    fixes.loc[4, "lat"] = 135
    trips, summary = prepare(fixes)
    assert sizes(trips) == [6]
    assert +summary.dropped == {
        "position (0, 0)": 1,
        "position out of range": 1,
        "lone fix": 1,
        "no trip id": 2,
    }


def test_a_log_across_the_antimeridian():
    east = np.concatenate(
        [np.linspace(179.98, 180, 9), 180 + np.resize([1e-4, -1e-4], 10), np.linspace(180, 180.02, 9)]
    )
    trips = read_trips(northward(np.zeros(28), lat=-16.8).assign(lon=(east + 180) % 360 - 180))
    assert trips.length == pytest.approx([earth.distance(-16.8, 0, -16.8, 0.02)] * 2)


def test_a_reused_id_is_another_trip():
    tomorrow = START + pd.Timedelta(days=1)
    parts = [
        ride(trip_id=7, user_id="a"),
        ride(trip_id=7, user_id="a", start=tomorrow),
        ride(trip_id=7, user_id="b"),
    ]
    trips = read_trips(pd.concat([*parts, ride(trip_id="7-2", user_id="c")]))
    assert trips.table["user_id"].tolist() == ["a", "a", "b", "c"]
    assert trips.table["trip_id"].is_unique
    assert trips.table["trip_id"][[0, 3]].tolist() == ["7", "7-2"]


def test_a_night_train_stays_one_trip_with_the_logger_off():
    night = northward(
        [0, 900, 5e5, 5.01e5], [0, 60, 8 * 3600, 8 * 3600 + 60], START + pd.Timedelta(hours=15), trip_id=1
    )
    assert sizes(read_trips(night)) == [4]


def test_a_marked_trip_keeps_its_stays():
    assert sizes(read_trips(commute(trip_id=1))) == [len(commute())]


def test_a_trip_has_one_mode():
    trips = read_trips(ride(trip_id=1, mode=[None, "walk", None, "bus", "bus", None]))
    assert (trips.table["mode"].tolist(), sizes(trips)) == (["WALK", "BUS"], [3, 3])
    assert read_trips(ride()).table["mode"].tolist() == ["UNKNOWN"]


@pytest.mark.parametrize(("people", "lag"), [(2, 0), (2, 7), (3, 7)])
def test_mixed_logs_ask_who_is_who(people, lag):
    logs = [
        ride(20, start=START + pd.Timedelta(seconds=lag * at), lon=139 + at / 9, Fahrer=at)
        for at in range(people)
    ]
    assert ("columns", {"user_id": "NAME"}) in cures(refusal(pd.concat(logs).drop(columns="Fahrer")))
    assert sizes(read_trips(pd.concat(logs), columns={"user_id": "Fahrer"})) == [20] * people


def test_people_on_one_route_at_one_time_are_not_merged():
    logs = pd.concat([ride(20, lon=139.7 + at / 1e4, Wer=f"V{at}") for at in range(3)])
    with pytest.raises(TrajFlowError, match=r"40 of 60 .*Unused columns: Wer"):
        read_trips(logs)
    assert sizes(read_trips(logs.rename(columns={"Wer": "Respondent"}))) == [20] * 3
    trips, summary = prepare(logs, columns={"user_id": ""})
    assert sizes(trips) == [20]
    assert summary.unused_columns == ["Wer"]


def test_a_bare_id_keeps_logs_apart_but_makes_no_people():
    trips = read_trips(pd.concat([ride(id=1), ride(id=2, lon=139.9)]))
    assert (sizes(trips), "user_id" in trips.table) == ([6, 6], False)
    assert sizes(read_trips(ride(id=range(6)))) == [6]


def test_person_per_fills_in_only_where_there_are_no_ids():
    nameless = two_rides().drop(columns="user_id")
    assert "user_id" not in read_trips(nameless).table
    assert read_trips([nameless, nameless], person_per="trip").table["user_id"].nunique() == 4
    assert read_trips([nameless, nameless], person_per="file").table["user_id"].nunique() == 2
    assert read_trips(read_trips(nameless), person_per="trip").table["user_id"].nunique() == 2
    assert read_trips(two_rides(), person_per="trip").table["user_id"].tolist() == ["001", "002"]


@pytest.mark.parametrize("seed", range(8))
def test_any_mess_gives_valid_trips_and_a_full_account(seed):
    random = np.random.default_rng(seed)
    metres = np.cumsum(random.choice([0, 5, 200], 400)) + 3e4 * (random.random(400) < 0.03)
    seconds = np.cumsum(random.choice([0, 20, 200, 5000], 400, p=[0.1, 0.6, 0.28, 0.02]))
    labels = {"user_id": random.integers(2, size=400)} | (
        {"trip_id": np.arange(400) // 9} if seed % 2 else {}
    )
    trips, summary = prepare(northward(metres, seconds, **labels).sample(frac=1, random_state=seed))
    assert summary.fixes_kept + summary.dropped.total() == summary.fixes_read == 400
    assert min(sizes(trips)) >= 2
    assert (np.delete(np.diff(trips.time), trips.last[:-1]) > 0).all()
    assert trips.table["trip_id"].is_unique


def test_trips_that_are_impossible_as_a_whole_are_dropped():
    def trip(metres, seconds, name):
        return northward(metres, seconds, user_id=name)

    logs = [
        trip(80 * 60 * np.arange(30), None, "train"),
        trip([0, 300, 40_000, 40_300], [0, 60, 500, 560], "one jump"),
        trip([0, 30_000], [0, 300], "two fixes"),
    ]
    trips, summary = prepare(pd.concat(logs))
    assert (trips.table["user_id"].tolist(), +summary.dropped) == (["train"], {"impossibly fast trip": 6})
    assert ("crs", None) in cures(refusal(northward(600_000 * np.arange(6), trip_id=1)))
