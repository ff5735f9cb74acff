import numpy as np
import pandas as pd
import pytest
from files.rides import START, cures, northward, refusal, ride

from trajflow_core.errors import TrajFlowError
from trajflow_core.files import prepare, read_trips
from trajflow_core.files.parsing.times import parse_times

MOMENT = pd.Timestamp("2023-02-16 20:36", tz="UTC").timestamp()


@pytest.mark.parametrize(
    "text",
    [
        "2023-02-16T20:36:00",
        "2023-02-16 20:36:00.000000100",
        "2023/2/16 20:36",
        " 16.02.2023, 20:36:00,0",
        "2/16/2023 8:36 pm",
        "16 Feb 2023 20:36",
        "Thu, February 16, 2023 8:36:00 PM",
        "2023年2月16日 20時36分",
        "2023/02/16(木) 午後8:36",
        "20230216T203600",
        "20230216203600",
        "202302162036",
        "44973.8583333333",
    ],
)
def test_wall_clocks(text):
    seconds, zoneless = parse_times(pd.Series([text]))
    assert (seconds[0], zoneless[0]) == (MOMENT, True)


@pytest.mark.parametrize(
    "value",
    [
        "2023-02-16T20:36:00Z",
        "2023-02-17 05:36:00+09",
        "2023/2/17 2:06 +0530",
        "2023/2/16 15:36:00 GMT-5",
        "2023-02-17 05:36:00 JST",
        "2023-02-16 20:36:00 UTC",
        "1676579760",
        1676579760.0,
        1676579760000,
        1676579760000000000,
    ],
)
def test_moments(value):
    seconds, zoneless = parse_times(pd.Series([value]))
    assert (seconds[0], zoneless[0]) == (MOMENT, False)


def test_one_plain_date_settles_the_others():
    seconds, _ = parse_times(pd.Series(["01/02/2023 10:00", "16/02/2023 20:36", "17/02/2023"]))
    assert pd.to_datetime(seconds, unit="s").strftime("%m-%d %H").tolist() == [
        "02-01 10",
        "02-16 20",
        "02-17 00",
    ]


def test_dates_in_two_orders_are_refused():
    with pytest.raises(TrajFlowError, match="one order"):
        parse_times(pd.Series(["16/02/2023 10:00", "02/17/2023 10:00"]))


@pytest.mark.parametrize(
    ("date", "clock"),
    [("2023/02/16", "8:0{}:00"), ("20230216", "080{}00"), (20230216, "80{}00"), ("230216", "080{}")],
)
def test_separate_date_and_time(date, clock):
    fixes = ride().assign(date=date, time=[clock.format(minute) for minute in range(6)])
    trips = read_trips(fixes, date_order="ymd")
    assert (trips.departure[0], trips.duration[0]) == (START, 300)


@pytest.mark.parametrize(
    ("times", "message"),
    [(range(0, 360, 60), "Cannot read"), ("08:30:00", "Cannot read"), ("2023-02-16", "no time of day")],
)
def test_times_that_are_no_moments_are_refused(times, message):
    with pytest.raises(TrajFlowError, match=message):
        read_trips(ride().assign(time=times))


def zoneless(fixes, zone=None):
    return fixes.assign(
        time=(fixes["time"].dt.tz_convert(zone) if zone else fixes["time"]).dt.tz_localize(None)
    )


def test_the_zone_comes_from_the_place_unless_given():
    fixes = ride().assign(time=lambda fixes: fixes["time"].dt.tz_convert("UTC"))
    assert read_trips(fixes).departure[0].hour == 8
    assert read_trips(fixes, timezone="asia/kolkata").departure[0].isoformat() == "2023-02-16T04:30:00+05:30"
    assert read_trips(fixes, timezone="+08:00").departure[0].hour == 7
    with pytest.raises(TrajFlowError, match="Unknown time zone"):
        read_trips(fixes, timezone="Tokio")


def test_times_with_no_zone_are_local_unless_told():
    trips, summary = prepare(zoneless(ride()))
    assert trips.departure[0] == START
    assert summary.departures_by_hour[8] == 1
    assert "taken as Asia/Tokyo" in str(summary)
    assert read_trips(zoneless(ride(), "UTC"), source_timezone="UTC").departure[0] == START
    assert read_trips(zoneless(ride(), "UTC").rename(columns={"time": "Time (UTC)"})).departure[0] == START


def test_travel_in_the_small_hours_asks_whether_times_are_utc():
    days = pd.concat(ride(start=START + pd.Timedelta(hours=26 + 24 * day + day % 4)) for day in range(8))
    assert cures(refusal(zoneless(days, "UTC"))) == [
        ("source_timezone", "UTC"),
        ("source_timezone", "Asia/Tokyo"),
    ]
    assert read_trips(zoneless(days, "UTC"), source_timezone="Asia/Tokyo").departure.hour.max() == 4
    assert len(read_trips(zoneless(days))) == 8


@pytest.mark.parametrize(
    ("start", "minutes", "order"),
    [
        *(
            (start, minutes, order)
            for start, minutes in [
                ("03-12 06:45", 30),
                ("11-05 05:45", 30),
                ("11-05 04:45", 30),
                ("11-05 06:45", 30),
            ]
            for order in ("forward", "backward", "shuffled")
        ),
        ("11-05 04:30", 200, "forward"),
        ("11-05 04:30", 200, "backward"),
    ],
)
def test_a_trip_across_a_clock_change_keeps_its_order_and_duration(start, minutes, order):
    start = pd.Timestamp(f"2023-{start}", tz="UTC")
    fixes = northward(200.0 * np.arange(minutes + 1), start=start, lat=40.7, lon=-74, trip_id=1)
    rows = zoneless(fixes, "America/New_York")
    rows = {"forward": rows, "backward": rows[::-1], "shuffled": rows.sample(frac=1, random_state=0)}[order]
    trips = read_trips(rows)
    assert (trips.departure[0], trips.duration.tolist()) == (start, [minutes * 60])
    np.testing.assert_array_equal(trips.lat, fixes["lat"])
