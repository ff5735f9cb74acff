import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from trajflow_core import TrajFlowError, Trips, evaluate, read_trips, simulate, write_trips
from trajflow_core.cli import main
from trajflow_core.data import dataset, limits
from trajflow_core.evaluation.counting import SparseCounter
from trajflow_core.files import read_dataset
from trajflow_core.geo import earth
from trajflow_core.runtime.ragged import offsets_of

SHARED = Path(__file__).parents[2] / "../shared"
KM = np.degrees(1000 / earth.RADIUS)  # in degrees of latitude


def trips_along(*lines, mode="CAR", seconds=600):
    """A trip for each list of (lat, lon)."""
    table = pd.DataFrame({"trip_id": [f"t{i}" for i in range(len(lines))], "mode": mode})
    time = np.concatenate([np.linspace(0, seconds, len(line)) for line in lines])
    lat, lon = np.concatenate(lines).astype(float).T
    return Trips(table, offsets_of([len(line) for line in lines]), time, lat, lon, "UTC")


@pytest.fixture(scope="module")
def simulated():
    return simulate(200, region="central-tokyo")


def test_trips_are_no_distance_from_themselves_in_any_order(simulated):
    report = evaluate(simulated, simulated.take(slice(None, None, -1)))
    assert report.scores.loc["generated"].drop(["trips", "auc"]).abs().max() < 1e-9
    assert report.scores.loc["generated", "auc"] == 0.5
    own = report.distances.xs("generated", level="row")
    assert len(own) == 6
    assert own.abs().max(axis=None) < 1e-6
    assert any("simulated" in advice.text for advice in report.advice)


@pytest.mark.parametrize("west", [10, 179.99])
def test_a_line_moved_two_kilometres_north(west):
    east = (west + 0.02 + 180) % 360 - 180
    report = evaluate(trips_along([(0, west), (0, east)]), trips_along([(2 * KM, west), (2 * KM, east)]))
    assert report.scores.filter(like="density").loc["generated"].tolist() == pytest.approx([np.log(2)] * 3)
    medians = report.distances["median"].xs("generated", level="row")
    assert medians.tolist() == pytest.approx([240, 2, 2] * 2, rel=1e-5)


def test_density_is_the_divergence_in_nats():
    here, there = [(10, 10), (10.1, 10)], [(20, 20), (20.1, 20)]
    scores = evaluate(trips_along(here, there), trips_along(here, here)).scores
    assert scores.loc["generated", "density_200m"] == pytest.approx(0.75 * np.log(4 / 3))


def test_length_and_duration_are_ratios_in_logs():
    report = evaluate(trips_along([(0, 0), (10 * KM, 0)]), trips_along([(0, 0), (20 * KM, 0)], seconds=1800))
    assert report.scores.loc["generated", ["length", "duration"]].tolist() == pytest.approx(
        np.log([2, 3]), abs=1e-4
    )
    assert report.modes.loc[("CAR", "generated"), ["km_p50", "minutes_p50"]].tolist() == pytest.approx(
        [20, 30]
    )


def test_the_spread_of_distances():
    real = trips_along(*[[(0, lon), (0, lon + 0.01)] for lon in range(11)])
    generated = trips_along(*[[(lon * KM, lon), (lon * KM, lon + 0.01)] for lon in range(11)])
    spread = evaluate(real, generated).distances.loc["paired", "continuous_frechet", "generated"]
    assert spread.to_dict() == pytest.approx({"median": 5, "mean": 5, "iqr": 5, "p10": 1, "p90": 9}, rel=1e-5)


def test_the_references_of_a_bent_trip():
    bent, far = [(0, 0), (KM, KM), (0, 2 * KM)], [(5, 5), (5, 5.1)]
    real = trips_along(bent)
    paired = (
        evaluate(real, real, trips_along(far, bent))
        .distances.loc["paired"]
        .loc["continuous_frechet", "median"]
    )
    assert paired["straight lines"] == pytest.approx(1, abs=0.01)
    assert paired["replay of nearest trip"] == 0
    assert "other real trips" not in paired


def test_a_trip_that_goes_nowhere_is_scored():
    still = trips_along([(1, 1), (1, 1), (1, 1)])
    assert evaluate(still, still).distances.abs().max(axis=None) == 0


def test_trips_numbered_alike_by_chance_are_not_paired(simulated):
    report = evaluate(simulated, simulate(200, seed=1, region="central-tokyo"))
    assert "paired" not in report.distances.index and "straight lines" not in report.scores.index
    assert [option.name for advice in report.advice for option in advice.options] == ["like", "train"]


def test_a_missing_mode_leaves_no_overall_score_and_says_so(simulated):
    report = evaluate(simulated, replace(simulated, table=simulated.table.assign(mode="CAR")))
    assert json.loads(report.to_json())["scores"]["generated"]["length"] is None
    assert "no generated trip is by BIKE, BUS, TRAIN, WALK" in str(report)


def test_batches_and_files_change_nothing(simulated, monkeypatch, tmp_path):
    sets = simulated.take(slice(100)), simulated.take(slice(45)), simulated.take(slice(80, None))
    files = [tmp_path / f"{number}.parquet" for number in range(3)]
    for trips, file in zip(sets, files, strict=True):
        write_trips(trips, file)
    whole = evaluate(*map(read_trips, files))
    monkeypatch.setattr(dataset, "TRIPS_PER_BATCH", 17)
    monkeypatch.setattr(limits, "BATCH_FIXES", 1000)
    assert len(read_dataset(files[0]).offsets) > 2
    assert evaluate(*files).to_json() == whole.to_json()
    assert any("sample size" in advice.text for advice in whole.advice)


def test_a_sparse_counter_gives_the_counts_of_everything_at_once():
    random, counter = np.random.default_rng(0), SparseCounter()
    parts = [random.integers(-size, 2 * size, size) for size in random.integers(1, 500, 40)]
    for part in parts:
        counter.add(np.unique(part, return_counts=True))
    np.testing.assert_array_equal(counter.total(), np.unique(np.concatenate(parts), return_counts=True))


def test_no_trips_is_an_error(simulated):
    with pytest.raises(TrajFlowError, match="no generated trips"):
        evaluate(simulated, simulated.take(slice(0)))


def test_the_command_prints_tables_or_json(simulated, tmp_path, capsys):
    path = str(tmp_path / "trips.parquet")
    write_trips(simulated.take(slice(30)), path)
    assert main(["evaluate", path, path]) == 0
    assert "straight lines" in capsys.readouterr().out
    assert main(["evaluate", path, path, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["notes"][-1].endswith("Use --train.")
    assert main(["evaluate", path, path, "--train", path, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["distances"]["paired"]["dtw"]["replay of nearest trip"]["median"] == 0
    assert sum(rows["real"]["trips"] for rows in report["modes"].values()) == 30


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the benchmark data")
def test_agrees_with_an_independent_scorer_on_real_trips(tmp_path, capsys):
    real = read_trips(SHARED / "data/geolife_test.parquet").take(slice(None, None, 5))
    bend = np.sin(np.arange(len(real.lat)) / 40) * KM / 5
    sets = {
        "train": read_trips(SHARED / "data/geolife_train.parquet").take(slice(None, None, -6)),
        "real": real,
        "generated": replace(real, lat=real.lat + bend),
    }
    train, real, generated = files = [str(tmp_path / f"{name}.parquet") for name in sets]
    for trips, file in zip(sets.values(), files, strict=True):
        write_trips(trips, file)
    command = [sys.executable, SHARED / "judge.py", *files, "--json", "--references"]
    expected = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    assert main(["evaluate", real, generated, "--train", train, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["scores"].keys() == expected.keys()
    for row, theirs in expected.items():
        ours, expected_here = report["scores"][row], theirs.keys() - {"stray", "unmet", "mode_hour", "auc"}
        if row != "other real trips":
            ours["dtw_km"] = report["distances"]["paired"]["dtw"][row]["median"]
        for name in expected_here:
            assert ours[name] == pytest.approx(theirs[name], abs=1e-4), (row, name)
        assert ours["auc"] == pytest.approx(theirs["auc"], abs=0.02)  # trees differ with any rounding
