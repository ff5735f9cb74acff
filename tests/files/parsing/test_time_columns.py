import numpy as np
import pandas as pd
import pytest
from files.rides import START, assert_same, commuters, cures, refusal, ride

from trajflow_core.files import prepare, read_trips

LOGS = commuters().rename(columns={"who": "user_id"})
TIME, UNTIMED = LOGS["time"], LOGS.drop(columns="time")
EPOCH = TIME.dt.as_unit("s").astype("int64")
CALENDAR = {part: getattr(TIME.dt, part) for part in ("year", "month", "day")}
CLOCK = {part: getattr(TIME.dt, part) for part in ("hour", "minute", "second")}
LAYOUTS = {
    "uploaded in batches": {"timestamp": TIME.dt.ceil("2min"), "other": TIME},
    "uploaded a little later": {"timestamp": TIME + pd.Timedelta(seconds=20), "device_time": TIME},
    "no usual name": {"received_at": EPOCH + 20, "pingtimestamp": EPOCH},
    "no name at all": {"wann": TIME.astype("str")},
    "counted from 1980": {"time": TIME, "gps_time": EPOCH - 315_964_782},
    "in another zone": {"time": TIME.dt.tz_localize(None), "gps_time": TIME.dt.tz_convert(None)},
    "counted from the start": {"time": EPOCH - EPOCH[0], "utc_timestamp": EPOCH},
    "a column named date": {"date": TIME, "uploaded_at": TIME + pd.Timedelta(seconds=20)},
    "six columns": CALENDAR | CLOCK,
    "a date and three columns": {"date": TIME.dt.strftime("%d.%m.%Y")} | CLOCK,
    "three columns and a clock": CALENDAR | {"time": TIME.dt.strftime("%H:%M:%S")},
    "a database's date and time": {"date": TIME.dt.date, "time": TIME - TIME.dt.normalize()},
    "three units": {"time": EPOCH * np.resize([1, 1000, 10**6], 72)},
    "some epochs among text": {"time": TIME.astype("str").where(LOGS.index % 3 > 0, EPOCH.astype("str"))},
    "some text among epochs": {"time": TIME.astype("str").where(LOGS.index % 3 == 0, EPOCH.astype("str"))},
    "Java's": {"time": TIME.dt.strftime("%a %b %d %H:%M:%S JST %Y")},
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_time_of_the_fix_is_found(name):
    assert_same(read_trips(UNTIMED.assign(**LAYOUTS[name])), read_trips(LOGS))


def test_clocks_take_a_given_day():
    clocks = UNTIMED.assign(time=TIME.dt.strftime("%H:%M:%S"))
    assert ("source_date", None) in cures(refusal(clocks))
    assert_same(read_trips(clocks, source_date="2023-02-16"), read_trips(LOGS))


def test_many_unreadable_times_are_refused_and_blanks_are_counted():
    text = TIME.astype("str")
    assert "'soon'" in refusal(UNTIMED.assign(time=text.where(LOGS.index < 48, "soon"))).text
    assert prepare(UNTIMED.assign(time=text.where(LOGS.index < 48, "NULL")))[1].dropped["no time"] == 24


def lettered(zone, letters, lat, lon):
    start = pd.Timestamp("2024-07-15 08:00", tz=zone)
    fixes = ride(start=start, lat=lat, lon=lon)
    return start, fixes.assign(time=fixes["time"].dt.strftime(f"%Y-%m-%d %H:%M:%S {letters}"))


@pytest.mark.parametrize(
    "place",
    [
        ("Europe/London", "BST", 53.8, -1.6),
        ("Asia/Shanghai", "CST", 30.6, 104),
        ("Asia/Kolkata", "IST", 19, 73),
        ("Europe/Dublin", "IST", 53.3, -6.5),
        ("America/New_York", "EDT", 39.7, -105),
        ("Asia/Tokyo", "Asia/Tokyo", 35.6, 139.7),
    ],
)
def test_a_zones_letters_are_read_by_the_place(place):
    start, fixes = lettered(*place)
    assert read_trips(fixes).departure[0] == start


@pytest.mark.parametrize("place", [("Asia/Dhaka", "BST", 23.8, 90.4), ("Asia/Shanghai", "CST", 52.5, 13.4)])
def test_letters_that_the_place_does_not_settle_are_refused(place):
    start, fixes = lettered(*place)
    assert [option.name for option in refusal(fixes).options] == ["source_timezone"]
    assert read_trips(fixes, source_timezone=place[0]).departure[0] == start


@pytest.mark.parametrize(
    ("written_in", "value"),
    [
        *(
            ("Asia/Kolkata", value)
            for value in ("Asia/Kolkata", "+05:30", "+0530", "UTC+5:30", 5.5, 330, 19800)
        ),
        ("UTC", "+00:00"),
        ("UTC", 0),
        ("Asia/Tokyo", -540),  # as JavaScript gives it
        ("Asia/Tokyo", "JST"),
        ("Asia/Tokyo", None),
    ],
)
def test_a_column_of_zones(written_in, value):
    logs = UNTIMED.assign(time=TIME.dt.tz_convert(written_in).dt.tz_localize(None), timezone=value)
    assert_same(read_trips(logs), read_trips(LOGS))


def test_a_column_of_zones_changes_no_time_that_states_its_own():
    assert read_trips(LOGS.assign(timezone="Europe/Paris")).departure[0] == START
    unknown = UNTIMED.assign(time=TIME.dt.tz_localize(None), timezone="Mars")
    assert ("columns", {"zone": ""}) in cures(refusal(unknown))


def test_utc_beside_a_column_of_zones_is_caught_by_its_hours():
    days = pd.concat(ride(start=START + pd.Timedelta(hours=2 + 24 * day + day % 4)) for day in range(8))
    logs = days.assign(time=days["time"].dt.tz_convert(None), timezone="Asia/Tokyo")
    assert ("source_timezone", "UTC") in cures(refusal(logs))
    assert_same(read_trips(logs, source_timezone="UTC"), read_trips(days))


def gpx(path, fixes):
    points = (
        f'<trkpt lat="{f.lat}" lon="{f.lon}"><time>{f.time:%FT%T}</time></trkpt>' for f in fixes.itertuples()
    )
    path.write_text(f"<gpx><trk><trkseg>{''.join(points)}</trkseg></trk></gpx>")
    return path


def test_gpx_without_a_zone_is_utc_unless_that_fills_the_night(tmp_path):
    days = pd.concat(ride(start=START + pd.Timedelta(hours=8 + 24 * day + day % 4)) for day in range(8))
    assert_same(
        read_trips(gpx(tmp_path / "utc.gpx", days.assign(time=days["time"].dt.tz_convert("UTC")))),
        read_trips(days),
    )
    local = gpx(tmp_path / "local.gpx", days)
    assert cures(refusal(local)) == [("source_timezone", "UTC"), ("source_timezone", "Asia/Tokyo")]
    assert_same(read_trips(local, source_timezone="Asia/Tokyo"), read_trips(days))
