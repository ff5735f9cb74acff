import numpy as np
import pandas as pd
import pytest
import rdp
import shapely

from trajflow_core import Trips
from trajflow_core.geo import earth
from trajflow_core.geo.paths import Paths
from trajflow_core.harmonize import Frame, rdp_keypoints, reconstruct


def one(points):
    return Paths.through(np.array([points], complex))


def trip(lat, lon):
    table = pd.DataFrame({"trip_id": ["1"], "mode": ["WALK"]})
    return Trips(
        table, np.array([0, len(lat)]), np.arange(len(lat), dtype=float), np.array(lat), np.array(lon), "UTC"
    )


def test_corners_are_kept_worst_first():
    path = one([0, 5, 10, 10 + 5j, 10 + 10j, 11 + 10j, 12 + 10j])
    assert rdp_keypoints(path, 3).tolist() == [[0, 10, 12 + 10j]]
    assert rdp_keypoints(path, 4).tolist() == [[0, 10, 10 + 10j, 12 + 10j]]


def test_a_u_turn_along_one_line_survives():
    assert rdp_keypoints(one([0, 50, 100, 60, 20]), 3).tolist() == [[0, 100, 20]]


def test_a_short_path_is_filled_along_itself():
    assert rdp_keypoints(one([0, 8, 8 + 3j]), 6).tolist() == [[0, 2, 4, 6, 8, 8 + 3j]]
    assert rdp_keypoints(one([1j, 1j]), 4).tolist() == [[1j] * 4]


@pytest.mark.parametrize("seed", range(10))
def test_keypoints_agree_with_the_rdp_package(seed):
    random = np.random.default_rng(seed)
    xy = np.c_[np.arange(40.0), np.cumsum(random.normal(size=40))]

    def to_segment(point, start, end):
        return shapely.distance(shapely.Point(point), shapely.LineString([start, end]))

    expected = rdp.rdp(xy, epsilon=1.0, dist=to_segment) @ [1, 1j]
    assert rdp_keypoints(one(xy @ [1, 1j]), len(expected))[0].tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("lat", "lon"), [(45.4, 141.7), (26.2, 127.7), (-16.8, 179.9995), (0, 0), (78.2, 15.6)]
)
@pytest.mark.parametrize("metres", [100, 10_000])
def test_a_shape_is_the_same_anywhere_and_at_any_size(lat, lon, metres):
    corners = np.array([0, 1, 1 + 1j]) * metres / earth.RADIUS
    east = lon + np.degrees(corners.real) / np.cos(np.radians(lat))
    paths = Paths.of(trip(lat + np.degrees(corners.imag), (east + 180) % 360 - 180))
    assert paths.length[0] == pytest.approx(2 * metres, rel=1e-3)
    keypoints = rdp_keypoints(paths, 3)
    frame = Frame(keypoints[:, 0], keypoints[:, -1], paths.length)
    # The corner is 0.71 sides to the right, and the unit is 0.187 sides.
    assert frame.shape_of(keypoints)[0, 0] == pytest.approx([0, -3.7], abs=0.15)
    assert frame.keypoints_of(frame.shape_of(keypoints)) == pytest.approx(keypoints, abs=1e-6)


def test_a_loop_keeps_its_size_in_its_frame():
    loop = np.array([[0, 400, 400 + 400j, 400j, 0]], complex)
    frame = Frame(loop[:, 0], loop[:, -1], np.array([1600.0]))
    assert 1 < np.abs(frame.shape_of(loop)).max() < 3
    assert frame.keypoints_of(frame.shape_of(loop)) == pytest.approx(loop)


def test_fixes_lie_at_their_share_of_the_way():
    fixes = reconstruct(one([0, 30, 30 + 10j]), np.array([0, 0.5, 0.5, 0.875, 1]), np.array([0, 5]))
    assert fixes.points.tolist() == [0, 20, 20, 30 + 5j, 30 + 10j]
