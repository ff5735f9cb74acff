from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import convolve1d
from town import MONDAY, assemble, degrees, drive, journey, metres, trained

from trajflow_core.data.dataset import TripDataset
from trajflow_core.geo import earth
from trajflow_core.geo.paths import Paths
from trajflow_core.model.atlas import Atlas
from trajflow_core.model.conditions import Conditions
from trajflow_core.model.speed.motion import MAX_ACCELERATION, averaged, cap_speeds
from trajflow_core.training.speed import learn_speed
from trajflow_core.training.training_set import TrainingSet

CORNER = [0, 1500j, 1500 + 1500j]


def metres_covered(model, way, seconds, trips=1, **changes):
    """(trips, fixes) along one route, by car."""
    route = Paths.through(earth.to_plane(*degrees([way] * trips)))
    ends = route.points.reshape(trips, -1)[:, [0, -1]].T
    asked = Conditions(*ends, np.zeros(trips, int), np.full(trips, 8.0), np.full(trips, seconds[-1]))
    fixes = np.tile(seconds, trips), np.arange(trips + 1) * len(seconds)
    speed, unknown = replace(model.recipe.speed, **changes), np.zeros(len(route.points), np.float32)
    progress = speed.progress(route, asked, *fixes, unknown, model.recipe.atlas, np.random.default_rng(0))
    return progress.reshape(trips, -1) * route.length[0]


@pytest.mark.parametrize(
    ("most", "expected"),
    [(np.inf, [1, 2, 9]), (2.5, [1, 2, 9]), (1.5, [2, 4, 6]), (1.2, [2.4, 4.8, 4.8]), (0.5, [4, 4, 4])],
)
def test_speeds_above_the_top_are_made_up_for_by_the_others(most, expected):
    cap_speeds(speeds := np.array([1.0, 2, 9]), np.ones(3), most)
    assert speeds == pytest.approx(expected)


def test_with_a_top_speed_below_the_mean_the_speed_is_even(model):
    seconds = np.arange(0, 401.0, 20)
    slow, free = (
        metres_covered(model, [0, 3000j], seconds, top_speed=np.full(2, top)) for top in (1, np.inf)
    )
    assert slow[0] == pytest.approx(7.5 * seconds, abs=10) and free[0] != pytest.approx(7.5 * seconds, abs=10)


def test_a_traveller_who_stays_in_one_bin_of_speed_cruises(model):
    logits = np.zeros_like(model.recipe.speed.logits)
    logits[:, 0, :, 12] = 30
    speed = np.diff(metres_covered(model, [0, 6000j], np.arange(0, 601.0, 20), logits=logits))
    assert speed == pytest.approx(np.full_like(speed, 200), abs=0.5)


def test_gps_faults_do_not_set_a_modes_top_speed():
    random = np.random.default_rng(0)
    tracks = [drive([0, 1500], MONDAY + 2000 * n, 1.4, random) for n in range(40)]
    for _, points in tracks[:5]:
        points[50] += 300j
    data = TrainingSet(TripDataset.of([assemble(tracks, "WALK", "a")]), ["WALK"], np.zeros(40, bool))
    nowhere = Atlas(np.zeros(0, np.int64), np.zeros((0, 8)), np.zeros(0))
    assert learn_speed(data, nowhere, random).top_speed == pytest.approx([2.5], abs=0.5)  # with 3 m of noise


def test_averaging_agrees_with_a_convolution():
    knots, rates = np.array([0, 3, 40, 41, 70, 98, 100.0]), np.array([0, 2, 0, 1, 3, 0.5]) / 188
    seconds = np.arange(10_001) / 100
    raw = np.interp(seconds, knots, np.r_[0, np.cumsum(rates * np.diff(knots))])
    triangle = np.bartlett(1601) / np.bartlett(1601).sum()
    expected = convolve1d(np.pad(raw, 800, "reflect", reflect_type="odd"), triangle)[800:-800]
    averaged(knots, rates, 8.0, seconds, found := np.empty(len(seconds)))
    assert found == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("data_interval", [5.0, 60.0, 300.0])
def test_speed_and_acceleration_are_continuous_and_possible(model, data_interval):
    """Under logits that jump between standing and top speed at random."""
    logits = np.zeros_like(model.recipe.speed.logits)
    logits[:, 0, :, [0, 24]] = 9
    way = metres_covered(
        model,
        np.cumsum([0, *CORNER[1:] * 4]),
        np.arange(9001) / 10,
        20,
        logits=logits,
        intervals=np.full((2, 3), data_interval),
    )
    speed, acceleration, jerk = (np.diff(way, order) * 10**order for order in (1, 2, 3))
    assert speed.min() >= 0 and speed.max() > 10
    assert np.abs(acceleration).max() <= MAX_ACCELERATION and np.abs(jerk).max() < 2


def test_gps_noise_adds_no_impossible_acceleration(model):
    trips = model.generate(journey(0, 1800j, 20, mode="CAR", duration=200), interval=1)
    assert np.quantile(np.abs(np.diff(trips.steps.reshape(20, -1)[:, 1:])), 0.99) < MAX_ACCELERATION


def test_travellers_slow_down_at_a_corner(model):
    way = metres_covered(model, CORNER, np.arange(401.0), 50)
    speed, from_corner = np.diff(way), np.abs(way[:, 1:] - 1500)
    assert speed[from_corner < 10].mean() < 0.5 * speed[from_corner > 100].mean()


def test_trips_wait_where_people_wait():
    random, tracks = np.random.default_rng(0), []
    for number in range(400):
        before, (time, points) = drive([0, 1500], 0, 10, random), drive([1500, 3000], 280, 10, random)
        wait = drive([1500, 1512], 160, 0.1, random)
        seconds = np.r_[before[0], wait[0][:-1], time] + MONDAY + 4000 * number
        tracks.append((seconds, np.r_[before[1], wait[1][:-1], points]))
    model = trained(assemble(tracks, "BUS", np.arange(400) % 40), steps=200)
    trips = model.generate(journey(0, 3000, 100))
    slow = metres(trips).real[(trips.steps < 20) & (trips.steps > 0)]
    assert 0.15 < len(slow) / len(trips.time) < 0.4  # really 0.28
    assert np.mean(np.abs(slow - 1500) < 300) > 0.7  # 0.2 if trips stopped anywhere


def test_trains_halt_at_stations():
    random, tracks, stations = np.random.default_rng(0), [], np.array([0, 1900, 4200, 6000, 8300, 10_000])
    for number in range(200):
        arrivals = np.cumsum(
            np.r_[
                0,
                np.c_[np.diff(stations) / random.uniform(17, 26, 5), random.uniform(30, 70, 5)].ravel()[:-1],
            ]
        )
        seconds = np.append(np.arange(0, arrivals[-1] - 5, 10), arrivals[-1])
        east = np.interp(seconds, arrivals, stations.repeat(2)[1:-1])
        tracks.append((MONDAY + 4000 * number + seconds, east + random.normal(0, 2, len(east)) * 1j))
    trips = trained(assemble(tracks, "TRAIN", np.arange(200) % 40), steps=100).generate(
        journey(0, 10_000, 100)
    )
    standing = metres(trips).real[(trips.steps < 15) & (trips.steps > 0)]
    assert len(standing) > 0.08 * len(trips.time)  # really 0.23
    assert (
        np.mean(np.abs(standing[:, None] - stations).min(axis=1) < 200) > 0.8
    )  # 0.2 if they halted anywhere
