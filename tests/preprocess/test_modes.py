"""Modes from fixes alone, on simulated trips and on door-to-door logs joined from them."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from trajflow_core.data.trips import Trips
from trajflow_core.errors import TrajFlowError
from trajflow_core.geo import earth
from trajflow_core.preprocess.modes import infer_modes, learn_classifier
from trajflow_core.preprocess.modes.transfers import _viterbi
from trajflow_core.runtime.ragged import offsets_of, row_of
from trajflow_core.simulation import simulate

METRO = [(60, 19), (30, 0)] * 6
BUS = [(40, 9), (40, 0)] * 12


@pytest.fixture(scope="module")
def simulated():
    return simulate(1200, seed=5, region="tokyo-metropolis")


def legs_of(trips, **options):
    return infer_modes(trips.time, trips.lat, trips.lon, trips.offsets, **options)


def eastwards(stretches, interval=10, corners=False):
    """One trip of (seconds, m/s) stretches. With corners, every other one runs north."""
    seconds, speed = np.array(stretches).T
    direction = 1j ** (np.arange(len(speed)) % 2 * corners)
    time = np.arange(0.0, seconds.sum() + 1, interval)
    way = np.interp(time, offsets_of(seconds), np.r_[0, np.cumsum(seconds * speed * direction)])
    table = pd.DataFrame({"trip_id": ["1"], "mode": ["UNKNOWN"]})
    return Trips(table, np.array([0, len(time)]), time + 1.7e9, *earth.from_plane(way), "UTC")


def door_to_door(trips, interval, count=150):
    """Logs of a walk, a wait, a ride and a walk, or two rides, and the times at which each leg begins."""
    rng, mode = np.random.default_rng(interval), trips.table["mode"].to_numpy(str)
    walks = np.flatnonzero((mode == "WALK") & (trips.duration > 240))
    rides = np.flatnonzero((mode != "WALK") & (trips.length > 1000))
    logs, transfers = [], []
    for day in range(count):
        clock, place = [np.array([86400.0 * day])], [earth.to_plane([35.7], [139.7])]
        for position in range(rng.choice([3, 5])):
            leg = trips.take([rng.choice(rides if position % 2 else walks)])
            begins = clock[-1][-1] + 1 + position % 2 * rng.uniform(0, 240)
            points = earth.to_plane(leg.lat, leg.lon)
            transfers += [begins] * (position > 0)
            clock.append(leg.time - leg.time[0] + begins)
            place.append(points - points[0] + place[-1][-1])
        time = np.arange(clock[0][0], clock[-1][-1], interval)
        noise = rng.normal(0, 6, (len(time), 2)) @ [1, 1j]
        lat, lon = earth.from_plane(np.interp(time, np.concatenate(clock), np.concatenate(place)) + noise)
        logs.append(replace(leg, offsets=np.array([0, len(time)]), time=time, lat=lat, lon=lon))
    return Trips.concat(logs), np.array(transfers)


@pytest.mark.parametrize("interval", [1, 15, 60])
def test_transfers_are_found_within_two_minutes(simulated, interval):
    logs, transfers = door_to_door(simulated, interval, count=30 if interval == 1 else 150)
    cuts = logs.time[np.setdiff1d(legs_of(logs).offsets, logs.offsets)]
    near = np.abs(transfers[:, None] - cuts) <= 120
    assert near.any(axis=1).mean() > 0.8
    assert near.any(axis=0).mean() > 0.8


def test_trips_in_one_mode_are_seldom_cut(simulated):
    assert len(legs_of(simulated).trip) < 1.02 * len(simulated)


@pytest.mark.parametrize("interval", [1, 10, 30])
@pytest.mark.parametrize(
    ("stretches", "corners", "modes"),
    [
        ([(600, 1.3)], False, ["WALK"]),
        ([(600, 0)], False, ["WALK"]),
        ([(300, 4), (60, 0), (300, 4.5)], False, ["BIKE"]),
        (BUS, False, ["BUS"]),
        (METRO, False, ["TRAIN"]),
        ([(600, 70)] * 2, True, ["TRAIN"]),
        ([(100, 10), (1800, 30), (100, 10)], True, ["CAR"]),
        ([(200, 17), (90, 1), (200, 17)], True, ["CAR"]),  # a short jam
        ([(300, 1.3), (40, 4), (300, 1.3)], False, ["WALK"]),  # a run for the lights
        ([(300, 1.3), *BUS, (300, 1.3), *METRO], False, ["WALK", "BUS", "WALK", "TRAIN"]),
        ([(900, 4), *METRO], False, ["BIKE", "TRAIN"]),
    ],
)
def test_the_rules_hold_at_any_sampling_rate(stretches, corners, modes, interval):
    assert legs_of(eastwards(stretches, interval, corners)).mode.tolist() == modes


def test_a_wait_belongs_to_the_walk_and_a_ride_keeps_both_its_ends():
    trip = eastwards([(300, 1.3), (240, 0), (600, 15), (300, 1.3)], interval=60)
    assert legs_of(trip).offsets.tolist() == [0, 9, 20, 25]


@pytest.mark.parametrize(
    ("stretches", "metres", "mode"),
    [
        (METRO, 500, "CAR"),
        (METRO, np.nan, "TRAIN"),
        (BUS, 10, "TRAIN"),
        (BUS, np.nan, "BUS"),
        ([(600, 1.3)], 10, "WALK"),
    ],
)
def test_rails_decide_where_the_map_can_tell(stretches, metres, mode):
    legs = legs_of(eastwards(stretches), rail_distance=lambda lat, lon: np.full(len(lat), metres))
    assert legs.mode.tolist() == [mode]


def test_trips_that_have_a_mode_are_left_whole():
    trips = Trips.concat([eastwards([(300, 1.3), *BUS])] * 3)
    legs = legs_of(trips, modes=np.array(["TAXI", "UNKNOWN", "WALK"]))
    assert legs.trip.tolist() == [0, 1, 1, 2]
    assert legs.mode.tolist() == ["TAXI", "WALK", "BUS", "WALK"]
    assert legs_of(trips, modes=np.array(["TAXI"] * 3)).offsets.tolist() == trips.offsets.tolist()


def test_any_trips_give_legs_of_two_fixes_whatever_trips_are_beside_them():
    rng = np.random.default_rng(0)
    offsets = offsets_of(rng.integers(2, 12, 400))
    seconds, speed = rng.choice([1e-4, 1, 60, 400], offsets[-1]), rng.choice([0, 1.3, 4, 20], offsets[-1])
    lat, lon = earth.from_plane(earth.EQUATOR / 2 - 1e5 + np.cumsum(seconds * speed))
    table = pd.DataFrame({"trip_id": np.arange(400).astype(str), "mode": "UNKNOWN"})
    trips = Trips(table, offsets, np.cumsum(seconds), lat, lon, "UTC")
    legs = legs_of(trips)
    assert len(legs.trip) > 500 and np.diff(legs.offsets).min() >= 2
    assert (legs.trip[row_of(legs.offsets)] == row_of(offsets)).all()
    for trip in range(0, 400, 20):
        alone = legs_of(trips.take([trip]))
        assert alone.mode.tolist() == legs.mode[legs.trip == trip].tolist()
        assert (alone.offsets[:-1] + offsets[trip] == legs.offsets[:-1][legs.trip == trip]).all()


def test_viterbi_finds_the_best_of_all_masks():
    rng = np.random.default_rng(1)
    masks = np.array(list(product([False, True], repeat=8)))
    for evidence in np.c_[np.zeros(50), rng.normal(0, 1, (50, 7))]:
        scores = masks @ evidence - 0.7 * np.diff(masks).sum(axis=1)
        assert (_viterbi(evidence, np.array([0, 8]), 0.7) == masks[scores.argmax()]).all()


def test_a_classifier_learns_its_own_names_for_modes_from_other_people(simulated):
    names = simulated.table["mode"].replace({"CAR": "TAXI"})
    trips = replace(simulated, table=simulated.table.assign(mode=names))
    teaches = (trips.table["user_id"].astype(int) % 2 == 0).to_numpy()
    others = trips.take(~teaches)
    legs = legs_of(others, classifier=learn_classifier([trips.take(teaches)]))
    assert "TAXI" in legs.mode
    assert (legs.mode == others.table["mode"].to_numpy(str)[legs.trip]).mean() > 0.9


@pytest.mark.parametrize("mode", ["UNKNOWN", "CAR"])
def test_learning_needs_two_modes(simulated, mode):
    with pytest.raises(TrajFlowError, match="two modes") as error:
        learn_classifier([replace(simulated, table=simulated.table.assign(mode=mode)).take(slice(50))])
    assert error.value.options[0][:2] == ("modes", "infer")
