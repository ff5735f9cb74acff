"""Hours are local to each trip's origin, from reading through training to generating and scoring."""

from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from releases import Exact
from town import journey, trained

from trajflow_core import Requests, read_requests, read_trips, write_trips
from trajflow_core.data.clock import Clock
from trajflow_core.evaluation.histograms import histograms
from trajflow_core.files import read_dataset
from trajflow_core.training.protected import Queries
from trajflow_core.training.training_set import TrainingSet

CITIES = {
    "America/New_York": (40.75, -73.99),
    "America/Chicago": (41.88, -87.65),
    "America/Phoenix": (33.45, -112.07),  # has no daylight saving
    "America/Los_Angeles": (34.05, -118.25),
}
ZONES = ["America/New_York", *CITIES]
FRIDAY_NIGHT = datetime(2024, 7, 5, 22, 30)


def logs(zoned=True):
    """A drive in each city, and two in New York, at 22:30 on a Friday by its own clock."""
    drives = []
    for person, zone in enumerate(ZONES):
        (lat, lon), time = CITIES[zone], pd.date_range(FRIDAY_NIGHT, periods=20, freq="30s")
        time = time.tz_localize(zone).tz_convert("UTC") if zoned else time
        drive = {"time": time, "lat": lat + 0.002 * np.arange(20), "lon": lon + person / 1000}
        drives.append(pd.DataFrame({"trip_id": person, "user_id": person, "mode": "CAR", **drive}))
    return pd.concat(drives)


@pytest.fixture(scope="module")
def country():
    return read_trips(logs())


@pytest.mark.parametrize("zoned", [True, False])
def test_trips_leave_by_their_own_clocks(zoned):
    trips = read_trips(logs(zoned), dates="2024-07-05..2024-07-05")
    instants = [FRIDAY_NIGHT.replace(tzinfo=ZoneInfo(zone)).timestamp() for zone in ZONES]
    assert trips.clock == Clock("America/New_York", by_origin=True)
    assert list(trips.time[trips.first]) == instants
    assert list(trips.local_departure()) == [FRIDAY_NIGHT] * 5


@pytest.mark.parametrize("timezone, hours", [(None, [22] * 5), ("America/Chicago", [21, 21, 22, 0, 0])])
def test_a_given_zone_rules_and_a_file_keeps_the_choice(timezone, hours, tmp_path):
    write_trips(read_trips(logs(), timezone=timezone), tmp_path / "trips.parquet")
    assert list(read_trips(tmp_path / "trips.parquet").local_departure().hour) == hours


def test_one_zone_needs_no_map_of_zones_afterwards():
    assert read_trips(logs().query("trip_id < 2")).clock == Clock("America/New_York")


def test_the_open_sea_keeps_the_usual_zone():
    noon = Clock("Asia/Tokyo", True).local(np.array([3 * 3600.0]), np.array([30.0]), np.array([160.0]))
    assert noon.hour[0] == 12


def test_training_sees_local_hours_with_and_without_protection(country):
    dataset = read_dataset(country)
    assert list(TrainingSet(dataset, ["CAR"], np.zeros(5, bool)).conditions.hour) == [22.5] * 5
    queries = Queries(dataset, np.arange(5), accountant := Exact())
    queries.use_timezone("UTC", by_origin=True)
    queries.hours(1)
    assert list(np.flatnonzero(accountant.sums["hours"])) == [22]


def test_histograms_show_local_hours(country):
    bins = histograms({"Real": read_dataset(country)}).query("quantity == 'hour' and percent > 0")
    assert list(bins["low"]) == [22]


def test_departures_are_drawn_by_the_clock_of_the_origin(model, tmp_path):
    wide = replace(model, card=replace(model.card, hours_by_origin=True, bounds=[33, -119, 42, -73]))
    lat, lon = np.array(list(CITIES.values())).T
    ends = {"origin_lat": lat, "origin_lon": lon, "destination_lat": lat + 0.01, "destination_lon": lon}
    pd.DataFrame(ends).assign(depart=FRIDAY_NIGHT).to_csv(tmp_path / "requests.csv", index=False)
    timed = wide.generate(read_requests(tmp_path / "requests.csv"))
    instants = [FRIDAY_NIGHT.replace(tzinfo=ZoneInfo(zone)).timestamp() for zone in CITIES]
    assert list(timed.time[timed.first]) == instants
    drawn = wide.generate(Requests.of(**ends, mode="CAR", date="2024-07-05").repeat(10))
    assert np.median(drawn.local_departure().hour) in (7, 7.5, 8)  # as in the town


def test_in_one_zone_both_clocks_give_the_same_trips(model):
    wide = replace(model, card=replace(model.card, hours_by_origin=True))
    requests = journey(0, 900, 5, mode="CAR")
    assert np.array_equal(wide.generate(requests).time, model.generate(requests).time)


def test_a_model_of_two_coasts_sends_each_off_at_its_own_hour():
    """New York leaves at 07:30 and Los Angeles at 17:30."""
    drives = []
    for trip in range(120):
        zone, hour = [("America/New_York", 7), ("America/Los_Angeles", 17)][trip % 2]
        (lat, lon), start = CITIES[zone], datetime(2024, 7, 1 + trip % 5, hour, 30)
        time = pd.date_range(start, periods=20, freq="30s", tz=zone).tz_convert("UTC")
        drive = {"time": time, "lat": lat + 0.002 * np.arange(20), "lon": lon + trip / 10_000}
        drives.append(pd.DataFrame({"trip_id": trip, "user_id": trip, "mode": "CAR", **drive}))
    trips = trained(pd.concat(drives), steps=20).generate(300, dates="2024-07-03")
    instants, is_west = (
        pd.to_datetime(trips.time[trips.first], unit="s", utc=True),
        trips.lon[trips.first] < -100,
    )
    for zone, hour, own in [("America/New_York", 7, ~is_west), ("America/Los_Angeles", 17, is_west)]:
        assert np.mean(instants[own].tz_convert(zone).hour == hour) > 0.75
