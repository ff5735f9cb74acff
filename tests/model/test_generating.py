import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shapely
import torch
from town import (
    BRIDGE,
    MONDAY,
    RIVER,
    SPEEDS,
    assemble,
    degrees,
    drive,
    journey,
    metres,
    off_street,
    paths,
    town,
)

from trajflow_core import Requests, TrajFlowError, Trips
from trajflow_core.geo import earth
from trajflow_core.model import default, sampler
from trajflow_core.model.atlas.atlas import heading_of
from trajflow_core.model.recipe import SamplingOptions
from trajflow_core.runtime import parallel


def box(corner, opposite):
    lat, lon = degrees([corner, opposite])
    return shapely.box(lon[0], lat[0], lon[1], lat[1])


def test_like_meets_each_request(model):
    real = town(300, seed=1)
    trips = model.generate(Requests.like(real))
    assert trips.table[["trip_id", "mode"]].equals(real.table[["trip_id", "mode"]])
    assert (trips.departure == real.departure).all() and trips.timezone == "Europe/Berlin"
    for ours, theirs in ((trips.first, real.first), (trips.last, real.last)):
        assert np.abs(metres(trips)[ours] - metres(real)[theirs]).max() < 0.2
    assert (np.delete(np.diff(trips.time), trips.last[:-1]) > 0).all()
    assert "evaluation_only" in trips.notes and "user_id" not in trips.table
    assert np.median(trips.length / real.length) == pytest.approx(1, abs=0.1)
    for mode, speed in SPEEDS.items():
        assert np.median((trips.length / trips.duration)[trips.table["mode"] == mode]) == pytest.approx(
            speed, rel=0.15
        )


def test_trips_follow_the_streets_and_use_the_bridge(model):
    trips = model.generate(journey(300 + 600j, 2400 + 900j, 100, mode="car"))
    assert np.mean(off_street(metres(trips)) < 40) > 0.95
    assert trips.table["on_atlas"].mean() > 0.95
    crossings = np.array([path[np.argmax(path.real > RIVER)].imag for path in paths(trips)])
    assert np.mean(np.abs(crossings - BRIDGE) < 60) > 0.9


def test_headings_are_the_nearest_of_eight():
    angles = np.radians(np.arange(-179, 180, 7) + 0.25)
    assert [heading_of(3 * np.exp(1j * angle)) for angle in angles] == list(np.round(angles * 4 / np.pi) % 8)


def test_the_seed_decides_the_trips(model):
    first, again, other = (model.generate(50, seed=seed).to_pandas() for seed in (3, 3, 4))
    assert first.equals(again) and not first.equals(other)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(sampler, "BATCH", 32)


def test_batches_have_their_own_trips_whatever_the_threads(model, small_batches, monkeypatch):
    streamed = list(model.stream(100))
    assert list(map(len, streamed)) == [32, 32, 32, 4]
    trips, torch_threads = Trips.concat(streamed), torch.get_num_threads()
    assert trips.table["trip_id"].tolist() == [str(number) for number in range(1, 101)]
    assert len(set(trips.time[trips.first])) > 95
    for threads in (1, 3):
        monkeypatch.setattr(parallel, "THREADS", threads)
        assert model.generate(100).to_pandas().equals(trips.to_pandas())
        assert torch.get_num_threads() == torch_threads


def test_a_cluster_draws_the_same_trips_though_a_worker_is_killed(model, small_batches, cluster):
    stream = model.stream(500, seed=5, scheduler=cluster.address)
    first = next(stream)
    cluster.kill_worker()
    assert Trips.concat([first, *stream]).to_pandas().equals(model.generate(500, seed=5).to_pandas())


def test_a_worker_puts_the_recipe_on_its_own_device(model, monkeypatch):
    sent = pickle.dumps(sampler.Sampler(model.recipe, SamplingOptions(), "UTC", {}))
    monkeypatch.setattr(default, "best_device", lambda: torch.device("meta"))
    assert b"torch" not in sent and pickle.loads(sent).recipe.flow.length_speed.limits.is_meta


def test_the_limit_on_fixes_is_for_each_batch(model, monkeypatch):
    def timed(hours, counts):
        return Requests.of(duration=3600 * np.array(hours)).repeat(np.array(counts))

    hours, random = np.full(2000, 5 * 3600.0), np.random.default_rng(0)
    assert model.recipe.speed.fix_times(np.zeros(2000, int), hours, 1, random)[1][-1] == 2000 * 18_001
    model.stream(timed([5], [1_000_000]), interval=1)
    with pytest.raises(TrajFlowError, match="hold 108,000,000 fixes"):
        model.stream(timed([np.nan, 15], [4096, 2000]), interval=1)
    with pytest.raises(TrajFlowError, match="hold 530,841,600 fixes"):
        model.stream(timed([720], [5000]))  # at the data's 10 s
    monkeypatch.setattr("trajflow_core.model.speed.speed_model.MAX_FIXES", 100)
    drawn = model.stream(100)
    with pytest.raises(TrajFlowError, match="more seconds between fixes"):
        next(drawn)


def test_twenty_million_trips_begin_without_a_table_of_them(model, small_batches):
    model.generate(1)
    tracemalloc.start()
    first = next(model.stream(journey(0, 900, 2).repeat(10_000_000)))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(first) == 32 and peak < 20_000_000


def test_trips_without_an_id_get_the_lowest_unused_numbers(model, monkeypatch):
    monkeypatch.setattr(sampler, "BATCH", 3)
    trips = model.generate(Requests.of(trip_id=[None, "2", None, "a", "05", None, None, "3", "7", None]))
    assert trips.table["trip_id"].tolist() == ["1", "2", "4", "a", "05", "5", "6", "3", "7", "8"]


def test_repeated_requests_keep_their_order():
    requests = Requests.of(mode=["A", "B", "C"]).repeat(np.array([2, 0, 1])).repeat(np.array([1, 2, 2]))
    assert len(requests) == 5 and "".join(requests.table["mode"]) == "AAACC"
    assert "".join(requests.repeat(2).take(slice(5, 7)).table["mode"]) == "AC"


def test_guidance_changes_the_curves(model):
    plain, free = (model.generate(journey(0, 900 + 900j, 20), guidance=weight) for weight in (1, 0))
    assert not np.array_equal(plain.lat, free.lat)


@pytest.mark.parametrize("seconds", [47.5, 600, 86400])
def test_a_requested_duration_is_met_exactly(model, seconds):
    assert model.generate(journey(0, 900, 5, duration=seconds)).duration.tolist() == [seconds] * 5


def test_fixes_come_at_the_datas_rhythm_or_the_given_one(model):
    for interval, expected in ((None, 10), (3, 3)):
        trip = model.generate(journey(0, 2700j, duration=300), interval=interval)
        assert set(np.diff(trip.time)) == {expected}


def test_a_population_keeps_the_hours_of_weekdays_and_weekends(model, trips):
    population = model.generate(3000)
    departure = population.departure
    assert departure.normalize().nunique() == 7 and departure.min().day_name() == "Monday"
    weekend = departure.day_of_week >= 5
    assert weekend.mean() == pytest.approx(2 / 7, abs=0.04)
    hours = departure.hour + departure.minute / 60
    assert [np.median(hours[~weekend]), np.median(hours[weekend])] == pytest.approx([8, 14], abs=0.25)
    walks = population.table["mode"] == "WALK"
    assert walks.mean() == pytest.approx((trips.table["mode"] == "WALK").mean(), abs=0.03)
    assert np.median(population.length[walks]) < 1000 < np.median(population.length[~walks])
    assert np.mean(off_street(metres(population)[population.first]) < 40) > 0.95


def test_dates_and_clock_times_are_local(model):
    trips = model.generate(
        journey(0, 900, 40, from_hour=8.5, to_hour=8.5), dates=["2025-03-29", "2025-03-30"]
    )
    assert {str(time) for time in trips.departure} == {
        "2025-03-29 08:30:00+01:00",
        "2025-03-30 08:30:00+02:00",
    }
    assert set(model.generate(journey(0, 900, 60, from_hour=23, to_hour=1)).departure.hour) == {23, 0}


def test_a_missing_mode_suits_the_distance(model):
    near, far = (
        model.generate(journey(0, end, 200)).table["mode"].eq("WALK").mean() for end in (300, 3000 + 3000j)
    )
    assert near > 0.7 and far < 0.05


def test_zones_get_likely_ends_inside_them(model):
    zones = {"town": box(-100 - 100j, 750 + 750j), "fields": box(9000, 9500 + 500j)}
    trips = model.generate(Requests.of(zones, origin_zone=["town"], destination_zone=["fields"]).repeat(200))
    for name, fixes in (("town", trips.first), ("fields", trips.last)):
        assert shapely.contains_xy(zones[name].buffer(1e-6), trips.lon[fixes], trips.lat[fixes]).all()
    assert np.mean(off_street(metres(trips)[trips.first]) < 40) > 0.95
    assert metres(trips)[trips.last].real.std() > 100


@pytest.mark.parametrize(
    ("requests", "message"),
    [
        (journey(0, 900, mode="boat"), "Unknown mode BOAT. This model has CAR, WALK"),
        (journey(0, 120_000), r"destination is over 100 km outside .* latitudes 47\.\d+ to 48\.\d+"),
        (journey(0, 900, duration=0), "duration must be"),
        (Requests.of(origin_lat=[139.7], origin_lon=[35.6]), "origin needs a latitude"),
        (Requests.of(origin_lat=[48], origin_lon=[11]), "both an origin and a destination"),
        (Requests.of(origin_zone=["a"], destination_zone=["a"]), "not among the zones"),
        (Requests.of(mode=["CAR", "SKI", "CAR", "SKI"], row=[2, 3, 4, 5]), "Rows 3, 5: Unknown mode SKI"),
        (replace(Requests.of(trip_id=["a"]), counts=3), "id is used twice"),
        (0, "Ask for 1 to"),
        (-3, "Ask for 1 to"),
        (2.5, "whole trips"),
        (10**12, "Ask for 1 to"),
    ],
)
def test_requests_that_cannot_be_answered_are_refused(model, requests, message):
    with pytest.raises(TrajFlowError, match=message):
        model.stream(requests)


def test_like_answers_even_far_trips_in_unknown_modes(model):
    real = assemble([drive([500_000, 504_000], MONDAY, 5, np.random.default_rng(0))], "BOAT", "a")
    trip = model.generate(Requests.like(real))
    assert trip.table[["mode", "on_atlas"]].to_numpy().tolist() == [["BOAT", 0]]
    assert earth.distance(trip.lat[-1], trip.lon[-1], real.lat[-1], real.lon[-1]) < 1


def test_a_journey_that_ends_where_it_began_still_has_rising_times(model):
    trips = model.generate(journey(600, 600, 20))
    assert np.isfinite(trips.lat).all() and (trips.duration > 0).all()
    assert (
        pd.Series(trips.time)
        .groupby(np.repeat(range(20), np.diff(trips.offsets)))
        .is_monotonic_increasing.all()
    )


def test_a_round_walk_of_half_an_hour_goes_somewhere_though_the_data_has_none(model):
    trips = model.generate(journey(600 + 600j, 600 + 600j, 50, mode="WALK", duration=1800))
    assert np.median(trips.length) == pytest.approx(SPEEDS["WALK"] * 1800, rel=0.4)
    assert np.median([np.abs(path - path[0]).max() for path in paths(trips)]) > 300


def test_the_flows_steps_lead_from_noise_to_a_curve(model):
    lat, lon = model.flow_steps(journey(0, 2700j, 30, mode="CAR"), steps=6)
    assert lat.shape[:2] == (7, 30) and lat[:, :, 0] == pytest.approx(48)
    length = earth.distance(lat[..., 1:], lon[..., 1:], lat[..., :-1], lon[..., :-1]).sum(axis=2).mean(axis=1)
    assert length[0] > length[-1] >= 2700


def test_no_trip_is_faster_than_its_mode_has_been(model, trips):
    def top(some):
        return np.maximum.reduceat(some.steps / np.diff(some.time, prepend=0).clip(1), some.first)

    seen = pd.Series(top(trips)).groupby(trips.table["mode"]).max().to_numpy()
    steps = pd.Series(trips.steps / np.diff(trips.time, prepend=0).clip(1))
    nearly_top = steps.groupby(trips.table["mode"].to_numpy().repeat(np.diff(trips.offsets))).quantile(0.995)
    assert model.recipe.speed.top_speed == pytest.approx(nearly_top.to_numpy(), rel=0.05)
    # A duration that leaves time for no great detour.
    assert (
        top(model.generate(journey(0, 3000j, 300, mode="CAR", duration=400), interval=40)).max()
        < 1.2 * seen[0]
    )
