import numpy as np
import pandas as pd
import pytest
import shapely

from trajflow_core import TrajFlowError, read_trips, simulate
from trajflow_core.cli import main
from trajflow_core.data.regions import REGIONS
from trajflow_core.geo import coastlines, earth
from trajflow_core.runtime.bundled import bundled
from trajflow_core.runtime.ragged import row_of
from trajflow_core.simulation import simulate_batches

TOKYO, SHIN_OSAKA, NAGOYA, SHIZUOKA = (35.681, 139.767), (34.733, 135.5), (35.171, 136.882), (34.972, 138.389)


@pytest.fixture(scope="module")
def trips():
    return simulate(20_000)


def closest_approach(trips, place):
    return np.minimum.reduceat(earth.distance(trips.lat, trips.lon, *place), trips.first)


@pytest.mark.parametrize("region", ["central-tokyo", "tokyo-metropolis", "japan"])
@pytest.mark.parametrize("n", [1, 777])
def test_gives_as_many_valid_trips_as_asked_inside_the_region(region, n):
    trips = simulate(n, region=region)
    south, west, north, east = REGIONS[region]
    assert len(trips) == trips.table["trip_id"].nunique() == n
    assert np.diff(trips.offsets).min() >= 2
    assert (np.diff(trips.time)[np.diff(row_of(trips.offsets)) == 0] > 0).all()
    assert south <= trips.lat.min() <= trips.lat.max() <= north
    assert west <= trips.lon.min() <= trips.lon.max() <= east
    assert trips.timezone == "Asia/Tokyo"
    assert trips.notes["simulated"]


def test_the_seed_decides_the_trips():
    first, again, other = (simulate(300, seed).to_pandas() for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first, again)
    assert not np.array_equal(first["lat"][:100], other["lat"][:100])


def test_each_mode_keeps_a_plausible_speed(trips):
    kmh = pd.Series(3.6 * trips.length / trips.duration).groupby(trips.table["mode"]).median()
    plausible = {"WALK": (3, 6), "BIKE": (10, 18), "BUS": (12, 25), "CAR": (18, 45), "TRAIN": (30, 80)}
    assert set(kmh.index) == set(plausible)
    assert all(low < kmh[mode] < high for mode, (low, high) in plausible.items())


def test_trips_stay_on_land_but_for_bridges_and_tunnels(trips):
    land = coastlines.land_within(*REGIONS["japan"])
    shapely.prepare(land)
    assert shapely.contains_xy(land, trips.lon[::7], trips.lat[::7]).mean() > 0.99


def test_trains_from_tokyo_to_osaka_take_the_shinkansen(trips):
    trains = trips.take((trips.table["mode"] == "TRAIN").to_numpy() & (trips.length < 560_000))
    through = trains.take(
        (closest_approach(trains, TOKYO) < 1000) & (closest_approach(trains, SHIN_OSAKA) < 1000)
    )
    assert len(through) >= 5
    assert max(closest_approach(through, place).max() for place in (NAGOYA, SHIZUOKA)) < 1000
    assert 2 < np.median(through.duration) / 3600 < 3.5


def test_weekdays_have_a_morning_rush_and_weekends_none(trips):
    rush = pd.Series(np.isin(trips.departure.hour, [7, 8])).groupby(trips.departure.day_of_week >= 5).mean()
    assert rush[False] > 0.25 > 0.1 > rush[True]


def test_a_person_is_in_one_place_at_a_time_and_comes_home(trips):
    same_person = (trips.table["user_id"] == trips.table["user_id"].shift()).to_numpy()[1:]
    assert (trips.time[trips.first[1:]] > trips.time[trips.last[:-1]])[same_person].all()
    out, back = trips.first[::2], trips.last[1::2]
    assert earth.distance(trips.lat[out], trips.lon[out], trips.lat[back], trips.lon[back]).max() < 60


def test_people_share_streets():
    fixes = simulate(5000, region="central-tokyo").to_pandas()
    people = fixes.groupby([fixes["lat"] // 0.0005, fixes["lon"] // 0.0005])["user_id"].transform("nunique")
    assert (people >= 3).mean() > 0.75


def test_cars_stop_and_their_receivers_wander(trips):
    cars = trips.take((trips.table["mode"] == "CAR").to_numpy())
    steps = np.delete(cars.steps, cars.first)
    assert 0.02 < (steps < 15).mean() < 0.3
    assert 2 < np.median(steps[steps < 15]) < 8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n": 0}, "from 1 to"),
        ({"n": 10**10}, "from 1 to"),
        ({"n": 5, "seed": -1}, "seed"),
        ({"n": 5, "region": "central-beijing"}, "Japan's towns only"),
        ({"n": 5, "region": "atlantis"}, "Unknown region"),
    ],
)
def test_bad_arguments_get_a_message(arguments, message):
    with pytest.raises(TrajFlowError, match=message):
        simulate(**arguments)


def test_the_command_writes_what_the_function_gives(tmp_path):
    path = tmp_path / "trips.parquet"
    assert main(["simulate", "-n", "50", "--seed", "3", "--region", "central-tokyo", "-o", str(path)]) == 0
    written = read_trips(path)
    assert written.notes["simulated"]
    np.testing.assert_allclose(np.sort(written.length), np.sort(simulate(50, 3, "central-tokyo").length))


def test_the_first_batch_of_millions_comes_alone(trips):
    batch = next(simulate_batches(5_000_000))
    assert 10_000 < len(batch) < 20_000
    pd.testing.assert_frame_equal(batch.to_pandas(), trips.take(slice(len(batch))).to_pandas())


def test_the_sample_is_marked_simulated_and_has_every_mode():
    sample = read_trips(bundled("data_samples") / "simulated_japan.parquet")
    assert sample.notes["simulated"]
    assert sample.table["mode"].nunique() == 5


@pytest.mark.parametrize(
    ("lat", "lon", "dry"),
    [
        (35.68, 139.77, True),
        (35.5, 139.9, False),
        (42, 51, False),
        (67, -178, True),
        (0, 180, False),
        (48.9, 2.3, True),
    ],
)
def test_land_is_where_an_atlas_has_it(lat, lon, dry):
    assert shapely.contains_xy(coastlines.land(), lon, lat).any() == dry
