import json
from pathlib import Path

import numpy as np
import pytest
import rdp
import shapely
from bends import HOME, bends, trips_along
from scipy.interpolate import make_lsq_spline

from trajflow_core import TrajFlowError, read_trips, write_trips
from trajflow_core.cli import main
from trajflow_core.evaluation import compression
from trajflow_core.geo import earth
from trajflow_core.geo.paths import Paths
from trajflow_core.harmonize import HARMONIZERS, rdp_within

GEOLIFE = Path(__file__).parents[3] / "shared/data/geolife_train.parquet"
ALONG = np.linspace(0, 1, 120)
CORNER = np.array([[0, 1000, 1000 + 700j]])


def restored(method, curves, k):
    encode, decode = HARMONIZERS[method]
    numbers = encode(Paths.through(curves), k)
    assert numbers.shape == (len(curves), k)
    return decode(numbers).points.reshape(len(curves), -1)


def walks(count, size=60):
    random = np.random.default_rng(0)
    return np.cumsum(20 + random.normal(0, 30, (count, size)) + 1j * random.normal(0, 30, (count, size)), 1)


@pytest.mark.parametrize("method", ["direct_k", "dct", "fft_complex", "spline_lsq", "anchor"])
def test_all_the_numbers_restore_the_curve(method):
    curves = walks(3)
    assert restored(method, curves, 120) == pytest.approx(Paths.through(curves).evenly_spaced(120), abs=5)


@pytest.mark.parametrize("method", ["direct_k", "rdp_k", "anchor", "spline_lsq", "dct_deviation"])
def test_two_numbers_hold_a_straight_line(method):
    line = restored(method, np.array([[5j, 300 + 405j]]), 2)
    assert line[0] == pytest.approx(np.linspace(5j, 300 + 405j, line.shape[1]), abs=1e-4)


@pytest.mark.parametrize("k", [2, 7, 40])
@pytest.mark.parametrize("method", HARMONIZERS)
def test_a_path_is_held_alike_in_any_batch_and_place(method, k):
    curves = np.r_[walks(4), np.zeros((1, 60))]
    assert restored(method, curves + HOME, k)[2] - HOME == pytest.approx(
        restored(method, curves[2:3], k)[0], abs=0.01
    )
    assert restored(method, curves, k)[4] == pytest.approx(0)


@pytest.mark.parametrize("turn", [1, -1])
def test_three_fourier_numbers_hold_a_circle_either_way_round(turn):
    circle = 100 * np.exp(turn * 2j * np.pi * np.arange(120)[None] / 120)
    assert restored("fft_complex", circle, 3) == pytest.approx(circle)


def test_deviation_keeps_the_ends_and_the_side():
    arc = np.exp(0.7j) * (2000 * ALONG + 50j * np.sin(np.pi * ALONG))[None]
    kept = restored("dct_deviation", arc, 10)
    assert kept[0, [0, -1]] == pytest.approx(arc[0, [0, -1]])
    assert np.abs(kept - arc).max() < 3


def test_the_spline_is_scipys_least_squares():
    curve = Paths.through(walks(1)).evenly_spaced(120)[0]
    spline = make_lsq_spline(
        ALONG, np.c_[curve.real, curve.imag], np.r_[[0] * 3, np.linspace(0, 1, 6), [1] * 3]
    )
    assert restored("spline_lsq", walks(1), 8)[0] == pytest.approx(spline(ALONG) @ [1, 1j])


def test_anchors_pull_the_spline_to_ends_and_corners():
    anchored, plain = (
        np.abs(restored(m, CORNER, 5).T - CORNER).min(axis=0) for m in ("anchor", "spline_lsq")
    )
    assert (anchored < plain / 3).all()


@pytest.mark.parametrize("metres", [0, 15, 60, 1e4])
def test_rdp_by_tolerance_matches_the_rdp_package(metres):
    def to_segment(point, start, end):
        return shapely.LineString([start, end]).distance(shapely.Point(point))

    curves = walks(5)
    kept = rdp_within(Paths.through(curves), metres)
    for curve, own in zip(curves, np.split(kept.points, kept.offsets[1:-1]), strict=True):
        assert np.array_equal(own, rdp.rdp(np.c_[curve.real, curve.imag], metres, to_segment) @ [1, 1j])


def test_a_tolerance_is_metres_on_the_ground():
    bump = Paths.through(earth.to_plane([[60, 60.0009, 60]], [[10, 10.01, 10.02]]))  # 100 m high
    assert [len(rdp_within(bump, metres).points) for metres in (95, 105)] == [3, 2]
    with pytest.raises(TrajFlowError, match="tolerance"):
        rdp_within(bump, -1)


def test_compression_measures_a_cut_corner():
    trips = trips_along(HOME + np.array([[0, 1000 + 1000j, 2000]]), "CAR")
    errors = compression(trips, (2, 3)).set_index(["method", "k"])["frechet_km"]
    assert errors["rdp_k", 2] == pytest.approx(1, abs=0.01)
    assert errors["rdp_k", 3] == pytest.approx(0, abs=1e-6)


def test_the_command_prints_a_record_for_each_method_and_k(tmp_path, capsys):
    write_trips(bends(20), path := tmp_path / "trips.parquet")
    assert main(["compress", str(path), "--json"]) == 0
    records = json.loads(capsys.readouterr().out)
    assert {(r["method"], r["k"]) for r in records} == {(m, k) for m in HARMONIZERS for k in (5, 10, 20, 30)}
    assert all(0 <= record["frechet_km"] <= record["dtw_km"] for record in records)
    assert main(["compress", str(path), "-k", "1"]) == 1
    assert "K must be from 2" in capsys.readouterr().err


@pytest.mark.skipif(not GEOLIFE.exists(), reason="needs the benchmark data")
def test_rdp_loses_least_of_real_trips_as_in_the_paper():
    errors = compression(read_trips(GEOLIFE), [10], 500).set_index("method")
    assert set(errors.drop(columns="k").idxmin()) == {"rdp_k"}
    assert errors["dtw_median_km"]["rdp_k"] == pytest.approx(0.95, rel=0.25)
    assert errors["frechet_median_km"]["rdp_k"] == pytest.approx(0.0219, rel=0.25)
