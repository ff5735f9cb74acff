"""What tuning and calibration are for, on trips whose right answers are known."""

import numpy as np
import pytest
from town import MONDAY, assemble, drive, journey, metres, paths, trained

from trajflow_core import load_model
from trajflow_core.training.calibration import _correction

MAIN, MINOR = [0, 300j, 4000 + 300j, 4000], [0, -300j, 4000 - 300j, 4000]
RAILS = [0, 2000 + 900j, 4000]
ROUND_WALK = 8000j + np.array([0, 500, 500 + 500j, 500j, 0])
ZIGZAG = 20_000j + 1500 * np.array([0, 1, 1 + 1j, 1j, 2j, 1 + 2j, 1 + 3j])


@pytest.fixture(scope="module")
def model():
    """A third of the cars take the minor road, and taxis are logged every three minutes."""
    random, tracks, modes = np.random.default_rng(0), [], []
    for mode, way, speed, every, count in [
        ("CAR", MAIN, 10, 10, 400),
        ("CAR", MINOR, 10, 10, 200),
        ("TRAIN", RAILS, 15, 10, 40),
        ("WALK", ROUND_WALK, 1.2, 30, 100),
        ("TAXI", ZIGZAG, 6, 180, 200),
    ]:
        for _ in range(count):
            pace = speed * random.lognormal(0, 0.1)
            tracks.append(drive(way, MONDAY + 4000 * len(tracks), pace, random, every))
            modes.append(mode)
    return trained(assemble(tracks, modes, np.arange(len(tracks)) % 50), tuning=True)


def test_two_roads_keep_their_shares(model):
    trips = paths(model.generate(journey(0, 4000, 600, mode="CAR")))
    assert np.mean([np.median(path.imag) < 0 for path in trips]) == pytest.approx(1 / 3, abs=0.1)


def test_a_way_that_takes_its_twins_trips_by_turns_keeps_its_cost():
    full, empty = (_correction(np.array(passes), np.array(500), np.array(1), 0) for passes in (1000, 0))
    assert full == pytest.approx(-empty) and full > 0.9


def test_trains_keep_to_their_rails_beside_busier_roads(model):
    points = metres(model.generate(journey(0, 4000, 50, mode="TRAIN")))
    assert np.quantile(np.abs(points.imag - np.interp(points.real, [0, 2000, 4000], [0, 900, 0])), 0.95) < 60


def test_a_round_walk_goes_nearly_as_far_as_real_ones(model):
    trips = paths(model.generate(journey(8000j, 8000j, 100, mode="WALK")))
    assert np.median([np.abs(path - 8000j).max() for path in trips]) == pytest.approx(707, rel=0.25)


def test_sparse_logs_are_not_cut_short_a_second_time(model):
    real = drive(ZIGZAG, 0, 6, np.random.default_rng(0), 180)[1]
    trips = model.generate(journey(ZIGZAG[0], ZIGZAG[-1], 200, mode="TAXI"))
    assert trips.length.mean() == pytest.approx(np.abs(np.diff(real)).sum(), rel=0.06)


def test_what_was_chosen_is_saved(model, tmp_path):
    model.save(tmp_path)
    assert len(model.recipe.cell_factors.keys) and len(model.recipe.steering.stretch) == 4
    asked = journey(0, 4000, 50, mode="CAR")
    trips, again = (
        np.array([np.median(path.imag) for path in paths(one.generate(asked))])
        for one in (model, load_model(tmp_path))
    )
    assert np.mean(np.abs(trips - again) < 20) > 0.9  # stored weights have half precision


def test_far_beyond_the_data_a_trip_is_faster(model):
    near, far = (model.generate(journey(20_000j, end, 50, mode="TAXI")) for end in (ZIGZAG[-1], 70_000j))
    assert np.median(far.length / far.duration) > 1.15 * np.median(near.length / near.duration)
