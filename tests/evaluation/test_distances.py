import numpy as np
import pytest
import similaritymeasures

from trajflow_core import simulate
from trajflow_core.evaluation.distances import MEASURES, paired
from trajflow_core.evaluation.neighbours import ExactNeighbourIndex
from trajflow_core.evaluation.resampling import resample


def between(a, b, measure):
    """The distance between two lists of points with two or three coordinates."""
    a, b = (
        np.pad(np.array(points, float), [(0, 0), (0, 3 - len(points[0]))]).T[None].copy() for points in (a, b)
    )
    return paired(a, b, measure)[0]


def wandering(rng, most):
    return rng.normal(size=(rng.integers(2, most), 3)).cumsum(axis=0)


def subdivided(points, pieces):
    at = np.linspace(0, len(points) - 1, pieces * (len(points) - 1) + 1)
    return np.column_stack([np.interp(at, np.arange(len(points)), axis) for axis in points.T])


@pytest.mark.parametrize(
    ("a", "b", "dtw", "discrete", "continuous"),
    [
        # Parallel lines a unit apart.
        ([(0, 0), (1, 0), (2, 0)], [(0, 1), (1, 1), (2, 1)], 3, 1, 1),
        # One line with and without its midpoint.
        ([(0, 0), (8, 0)], [(0, 0), (4, 0), (8, 0)], 4, 4, 0),
        # A peak: 5 from either end, and 3 from the line between them.
        ([(0, 0), (8, 0)], [(0, 0), (4, 3), (8, 0)], 5, 5, 3),
        # Doubling back from 7 to 3: the other walker waits half way, at 5.
        ([(0, 0), (10, 0)], [(0, 0), (7, 0), (3, 0), (10, 0)], 10, 7, 2),
        # Opposite directions.
        ([(0, 0), (6, 0)], [(6, 0), (0, 0)], 12, 6, 6),
        # Standing still while the other goes out and back.
        ([(0, 0), (0, 0)], [(0, 0), (3, 4), (0, 0)], 5, 5, 5),
    ],
)
def test_worked_examples(a, b, dtw, discrete, continuous):
    for measure, expected in zip(MEASURES, (dtw, discrete, continuous), strict=True):
        assert between(a, b, measure) == pytest.approx(expected, abs=1e-6)
        assert between(b, a, measure) == pytest.approx(expected, abs=1e-6)


def test_dtw_and_discrete_frechet_match_similaritymeasures():
    rng = np.random.default_rng(0)
    for _ in range(60):
        a, b = wandering(rng, 70), wandering(rng, 70)
        assert between(a, b, "dtw") == pytest.approx(similaritymeasures.dtw(a, b)[0])
        assert between(a, b, "discrete_frechet") == pytest.approx(similaritymeasures.frechet_dist(a, b))


def test_continuous_frechet_is_the_limit_of_the_discrete_one():
    rng = np.random.default_rng(1)
    for _ in range(300):
        a, b = wandering(rng, 9) * [3, 0.3, 0.1], wandering(rng, 9) * [3, 0.3, 0.1]
        b[[0, -1]] = a[[0, -1]]  # or else the ends would mostly decide
        a_fine, b_fine = subdivided(a, 200), subdivided(b, 200)
        step = max(np.linalg.norm(np.diff(fine, axis=0), axis=1).max() for fine in (a_fine, b_fine))
        limit = between(a_fine, b_fine, "discrete_frechet")
        assert limit - step <= between(a, b, "continuous_frechet") <= limit + 1e-5


@pytest.fixture(scope="module")
def searches():
    """Pairs of some paths, and others among which to seek their nearest."""
    trips, rng = simulate(600, region="central-tokyo"), np.random.default_rng(2)
    paths = resample(trips)
    still = paths[:1, :, :1].repeat(paths.shape[2], axis=2)
    queries = np.r_[paths[-60::6], resample(trips.ends)[:3], paths[:2, :, ::-1], paths[:1], still]
    tangles = rng.normal(size=(320, 3, 13)).cumsum(axis=2)  # whose summaries mislead
    # Nearly alike, so that every bound comes close to its distance.
    lines = np.linspace(rng.normal(0, 0.5, (220, 3)), rng.normal(9, 0.5, (220, 3)), 24, axis=2)
    return [(queries, paths[:400]), (tangles[:20], tangles[20:]), (lines[:20].copy(), lines[20:].copy())]


@pytest.mark.parametrize("measure", MEASURES)
def test_nearest_gives_the_answers_of_all_pairs(searches, measure):
    for queries, others in searches:
        every = np.array(
            [paired(np.repeat(query[None], len(others), axis=0), others, measure) for query in queries]
        )
        distances, rows = ExactNeighbourIndex(others).nearest(queries, measure)
        np.testing.assert_allclose(distances, every.min(axis=1), rtol=1e-6)
        np.testing.assert_allclose(distances, every[np.arange(len(queries)), rows], rtol=1e-6)
