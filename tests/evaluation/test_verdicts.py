"""What a planner would notice, in made-up trips whose faults are known."""

import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from town import MONDAY, assemble, drive, joined

from trajflow_core import evaluate
from trajflow_core.evaluation.classifier import auc
from trajflow_core.evaluation.histograms import ALL_MODES
from trajflow_core.evaluation.html.comparison import comparison_html
from trajflow_core.evaluation.movement import movement_of
from trajflow_core.evaluation.off_mode import off_mode
from trajflow_core.evaluation.resampling import resample
from trajflow_core.files import read_dataset

START, END = 500 + 500j, 10_500 + 500j
NORTH, SOUTH = ([START, START + 3000j * side, END + 3000j * side, END] for side in (1, -1))
RAILS = [20_000j, 6000 + 20_000j]
OVERSHOT = [20_000j, 6600 + 20_000j, 6000 + 20_000j]


def along(corners, count, mode="CAR", speed=10, seed=0, depart=MONDAY):
    random = np.random.default_rng(seed)
    seconds = np.r_[0, np.cumsum(np.abs(np.diff(corners)))] / speed * random.lognormal(0, 0.1, (count, 1))
    points = corners + random.normal(0, 1, (count, len(corners), 2)) @ [1, 1j]
    tracks = list(zip(depart + 60 * np.arange(count)[:, None] + seconds, points, strict=True))
    return assemble(tracks, mode, np.arange(count))


def country(seed, north=40, overshooting=0, train_speed=20, depart=MONDAY):
    """100 drives by two roads, and 40 journeys by train."""
    parts = [(NORTH, north, "CAR", 10), (SOUTH, 100 - north, "CAR", 10)]
    parts += [
        (OVERSHOT, overshooting, "TRAIN", train_speed),
        (RAILS, 40 - overshooting, "TRAIN", train_speed),
    ]
    return joined(*(along(*part, seed=[seed, n], depart=depart) for n, part in enumerate(parts) if part[1]))


@pytest.fixture(scope="module")
def real():
    return country(0)


@pytest.fixture(scope="module")
def faulty():
    return country(1, north=2, overshooting=20, train_speed=40)


@pytest.fixture(scope="module")
def report(real, faulty):
    return evaluate(real, faulty)


def test_a_collapsed_route_choice_is_found_and_placed(report):
    scores = report.modes.xs("generated", level="row")
    assert scores.loc["CAR", "route_shares"] == pytest.approx(0.38)
    # The north road loses 38 trips, and the south road, as long, gains them.
    assert scores.loc["CAR", "volumes"] == pytest.approx(0.76, abs=0.03)
    route = report.routes.set_index("mode").loc["CAR"]
    is_north = route["via_lat"] > route["origin_lat"]
    assert route[["real_share", "generated_share"]].tolist() == pytest.approx(
        [0.4, 0.02] if is_north else [0.6, 0.98]
    )


def test_each_mode_has_its_own_verdicts(report):
    verdict, score = report.verdicts["verdict"], report.verdicts["score"]
    assert score["TRAIN", "reversals"] == score[ALL_MODES, "reversals"] == 0.5
    assert score["TRAIN", "vehicle_km"] == pytest.approx(0.5 * 1200 / 6000, abs=0.01)
    assert score["TRAIN", "auc"] > 0.95
    faults = {"CAR": ["route_shares", "volumes"], "TRAIN": ["reversals", "duration", "auc"]}
    assert {verdict[mode, figure] for mode in faults for figure in faults[mode]} == {"off"}
    assert verdict["CAR", "reversals"] == verdict["CAR", "duration"] == "within noise"
    assert str(report).index("off  Between busy zones") > str(report).index("Scores by mode.")
    assert json.loads(report.to_json())["verdicts"]["TRAIN"]["reversals"]["verdict"] == "off"


def test_trips_are_called_too_long_or_too_short_only_beyond_noise():
    short, long = along(RAILS, 40), along(OVERSHOT, 40)
    assert evaluate(short, long).length_bias.startswith("The median CAR trip is too long")
    assert evaluate(long, short).length_bias.startswith("The median CAR trip is too short")
    assert not evaluate(short, along(RAILS, 40, seed=1)).length_bias


def test_a_perfect_population_is_within_noise_and_no_row_is_given_the_true_ends(real):
    population = country(2, depart=MONDAY + 86400)
    population = replace(
        population, table=population.table.assign(trip_id="own " + population.table["trip_id"])
    )
    report = evaluate(real, population, joined(country(3), country(4)))
    assert set(report.verdicts["verdict"]) == {"within noise"}
    assert set(report.verdicts.loc[ALL_MODES, "against"]) == {"other real trips"}
    assert list(report.scores.index) == ["generated", "own ends, straight", "other real trips"]
    assert report.scores.loc["generated", ["od_2km", "place_hour"]].tolist() == pytest.approx(
        [0, 0], abs=1e-9
    )


def test_replayed_trips_are_copies():
    random = np.random.default_rng(0)
    tracks = [drive(random.uniform(0, 3000, (3, 2)) @ [1, 1j], MONDAY, 10, random) for _ in range(115)]
    trips = assemble(tracks, "CAR", "anyone")
    real, train = trips.take(slice(15)), trips.take(slice(15, None))
    report = evaluate(real, train.take(slice(15)), train)
    assert report.verdicts.loc[(ALL_MODES, "copies"), ["score", "verdict"]].tolist() == [1, "off"]


def test_a_train_on_the_road_is_off_its_mode():
    random = np.random.default_rng(0)
    train = assemble([drive(way, MONDAY, 10, random) for way in (NORTH, RAILS)], ["CAR", "TRAIN"], "a")
    trips = joined(
        along(NORTH, 1, "TRAIN"), along(RAILS, 1, "TRAIN"), along(NORTH, 1), along(NORTH, 1, "SKI")
    )
    found = off_mode(resample(trips), trips.table["mode"].to_numpy(), read_dataset(train))
    np.testing.assert_array_equal(found, [1, 0, 0, np.nan])


@pytest.mark.parametrize(
    ("degrees", "back", "reverses"), [(180, 300, True), (160, 300, True), (140, 300, False), (180, 60, False)]
)
def test_a_reversal_is_a_sharp_turn_between_straight_stretches(degrees, back, reverses):
    corners = np.array([0, 1000, 1000 + back * np.exp(1j * np.radians(degrees))])
    assert movement_of(assemble([(np.arange(3) * 60.0, corners)], "CAR", "a"))[1][0] == reverses


def test_the_features_of_a_trip_with_one_corner():
    trip = assemble([(np.array([0.0, 180, 240]), np.array([0, 3000, 3000 + 4000j]))], "CAR", "a")
    pace = np.array([1, 1, 1, 4]) / 1.75
    expected = [7, 4, 7 / 240, 7 / 5, pace.std(), pace.min(), pace.max(), np.pi / 6, np.pi / 2]
    assert movement_of(trip)[0][0] == pytest.approx(expected, rel=0.1)


def test_the_auc_is_scikit_learns():
    generated = np.random.default_rng(0).random(50) < 0.3
    ranks = (np.random.default_rng(1).normal(generated).argsort().argsort() + 1).astype(float)
    assert auc(ranks, generated) == pytest.approx(roc_auc_score(generated, ranks))


def test_the_shareable_report_names_no_route_and_no_mode_of_few_people(real, faulty, report):
    one_person = read_dataset(replace(real, table=real.table.assign(user_id="alone")))
    page = comparison_html(one_person, read_dataset(faulty), {"mine": report})
    assert "Between busy zones" in page and "TRAIN" not in page
    assert f"{report.routes['via_lat'][0]:.3f}" not in page
