"""Quality columns, and the options that select trips and give them modes."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from files.rides import START, assert_same, commuters, cures, northward, refusal, ride, sizes

from trajflow_core.data import limits
from trajflow_core.files import prepare, read_trips, write_trips


@pytest.mark.parametrize(
    ("name", "fine", "coarse"),
    [
        ("horizontal_accuracy", 12, 1800),
        ("eobs:horizontal-accuracy-estimate", None, 900),
        ("Accuracy (cm)", 900, 90_000),
        ("hdop", 1.2, 50),
    ],
)
def test_coarse_fixes_make_no_trips_at_night(name, fine, coarse):
    is_coarse = np.arange(30) % 6 == 3
    night = northward(1000 * is_coarse, 600 * np.arange(30), START - pd.Timedelta(hours=7))
    logs = pd.concat([night.assign(**{name: np.where(is_coarse, coarse, fine)}), ride()]).assign(
        vertical_accuracy=500
    )
    trips, summary = prepare(logs)
    assert (sizes(trips), summary.dropped["poor accuracy"]) == ([6], 5)
    assert len(read_trips(logs, max_accuracy=2000)) > 1


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("valid", True, False),
        ("visible", "true", "FALSE"),
        ("GPS status", "A", "V"),
        ("fix", "3d", "none"),
        ("MISSING_DATA", "False", "True"),
    ],
)
def test_fixes_that_the_source_rejects_are_dropped(name, good, bad):
    logs = ride(**{name: [bad] * 2 + [good] * 3 + [None]})
    trips, summary = prepare(logs)
    assert (sizes(trips), +summary.dropped) == ([4], {"flagged invalid": 2})
    assert sizes(read_trips(logs, keep_invalid=True)) == [6]


def test_an_empty_result_names_the_option_behind_it():
    assert cures(refusal(ride(accuracy=500))) == [("max_accuracy", None)]
    assert cures(refusal(ride(valid=0))) == [("keep_invalid", True)]
    assert cures(refusal(ride(occupied=0), where={"occupied": 1})) == [("where", None)]
    assert cures(refusal(ride(), dates="2020-01-01")) == [("dates", None)]


@pytest.mark.parametrize("vacant", [1, 6])
@pytest.mark.parametrize(
    ("flags", "wanted"),
    [((1, 0), "1"), ((True, False), 1), ((1.0, 0.0), True), (("Hired", "free"), ["hired", "x"])],
)
def test_where_keeps_fares_and_parts_them(vacant, flags, wanted):
    taxi = ride(12 + vacant, occupied=np.repeat([*flags, flags[0]], [6, vacant, 6])).sample(
        frac=1, random_state=0
    )
    trips, summary = prepare(taxi, where={"Occupied": wanted})
    assert (sizes(trips), +summary.dropped) == ([6, 6], {"not selected": vacant})
    assert ("where", {"occupied": "1"}) in [
        cure for remark in prepare(taxi)[1].remarks for cure in cures(remark)
    ]


def test_where_may_only_thin_a_log():
    log = northward(40 * np.arange(100), 5 * np.arange(100), provider=np.resize(["gps"] * 4 + ["wifi"], 100))
    assert sizes(read_trips(log, where={"provider": "gps"})) == [80]


def test_where_applies_to_trips_too_and_needs_its_column():
    trips = read_trips(commuters().rename(columns={"who": "user_id"}))
    assert_same(read_trips(trips, where={"user_id": "p1"}), trips.take([2, 3]))
    assert "no column 'fare'" in refusal(trips, where={"fare": 1}).text
    assert "no column 'fare'" in refusal(ride(), where={"fare": 1}).text


@pytest.mark.parametrize(
    ("dates", "days"),
    [
        ("2023-02-17..2023-02-18", [17, 18]),
        ("..2023-02-16,2023-02-19..", [16, 19]),
        ([date(2023, 2, 18)], [18]),
    ],
)
def test_dates_keep_whole_trips_by_their_local_departure(dates, days):
    late = [ride(start=START + pd.Timedelta(days=day, hours=15, minutes=58)) for day in range(4)]
    trips, summary = prepare(pd.concat(late), dates=dates)
    assert (trips.departure.day.tolist(), set(sizes(trips))) == (days, {6})
    assert summary.fixes_kept + summary.dropped["outside the dates"] == 24


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        ({"time_zone": "UTC"}, "timezone"),
        ({"date": "2023-02-16"}, "dates"),
        ({"dates": "16/02/2023"}, "dates"),
        ({"dates": "2023-02-17..2023-02-16"}, "dates"),
        ({"where": "a=1"}, "where"),
        ({"stay_radius": 0}, "stay_radius"),
        ({"modes": "CAR", "modes_from": "a.csv"}, "modes"),
    ],
)
def test_a_wrong_option_is_named(options, cure):
    assert refusal(ride(), **options).options[0].name == cure


def walk_then_ride(**labels):
    seconds = np.arange(0, 1200, 5)
    return northward(np.interp(seconds, [0, 600, 1200], [0, 780, 10_000]), seconds, **labels)


def test_one_mode_fills_in_only_where_there_is_none():
    logs = pd.concat([ride(user_id="a", mode="bus"), ride(user_id="b"), ride(user_id="c")])
    trips = read_trips(logs, modes="car")
    assert (trips.table["mode"].tolist(), trips.notes) == (["BUS", "CAR", "CAR"], {})
    assert cures(prepare(logs)[1].remarks[-1]) == [("modes", "infer"), ("modes", "CAR"), ("modes_from", None)]


def test_inferred_modes_cut_trips_and_stay_marked(tmp_path, monkeypatch):
    logs = pd.concat([walk_then_ride(user_id=name, trip_id=name) for name in "ab"])
    trips, summary = prepare(logs, modes="infer")
    assert trips.table["trip_id"].tolist() == ["a", "a-2", "b", "b-2"]
    assert (trips.table["mode"] == "WALK").tolist() == [True, False] * 2
    assert trips.duration == pytest.approx([600] * 4, abs=60) and summary.fixes_kept == 480
    write_trips(trips, tmp_path / "trips.parquet")
    assert "inferred_modes" in read_trips(tmp_path / "trips.parquet").notes
    assert read_trips(ride(mode="bus"), modes="infer").notes.keys() == {"inferred_modes"}
    monkeypatch.setattr(limits, "BATCH_FIXES", 240)
    assert_same(read_trips(logs, modes="infer"), trips)


def test_modes_are_learned_from_other_trips():
    def trip(number, speed, **labels):
        return northward(speed * 30 * np.arange(20), 30 * np.arange(20), trip_id=number, **labels)

    labelled = pd.concat(
        trip(f"{mode}{at}", speed + at / 50, mode=mode)
        for mode, speed in (("STROLL", 1), ("TRAM", 9))
        for at in range(15)
    )
    trips = read_trips(pd.concat([trip(1, 9.1), trip(2, 1.1)]), modes_from=labelled)
    assert trips.table["mode"].tolist() == ["TRAM", "STROLL"] and "inferred_modes" in trips.notes
    assert ("modes", "infer") in cures(refusal(ride(), modes_from=ride()))
