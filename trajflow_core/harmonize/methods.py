"""The paper's seven ways to hold a path in K complex numbers, each with its inverse."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy  # loads each part on first use, and generating needs none

from ..geo.paths import Paths
from .rdp import rdp_keypoints

POINTS = 120  # evenly spaced: the curve that is transformed or fitted, and the most that K may be
ANCHOR_WEIGHT = 100


class Harmonizer(NamedTuple):
    encode: Callable[[Paths, int], np.ndarray]  # to (paths, K) complex numbers, for K from 2 to POINTS
    decode: Callable[[np.ndarray], Paths]


def _dct(paths: Paths, k: int) -> np.ndarray:
    return scipy.fft.dct(paths.evenly_spaced(POINTS), norm="forward")[:, :k]


def _from_dct(coefficients: np.ndarray) -> Paths:
    return Paths.through(scipy.fft.idct(coefficients, n=POINTS, norm="forward"))


def _lowest_frequencies(k: int) -> np.ndarray:
    """0, 1, -1, 2, ...: without the negative ones, a curve could only turn anticlockwise."""
    return np.argsort(np.abs(scipy.fft.fftfreq(POINTS)), kind="stable")[:k]


def _fft(paths: Paths, k: int) -> np.ndarray:
    return scipy.fft.fft(paths.evenly_spaced(POINTS), norm="forward")[:, _lowest_frequencies(k)]


def _from_fft(coefficients: np.ndarray) -> Paths:
    spectrum = np.zeros((len(coefficients), POINTS), complex)
    spectrum[:, _lowest_frequencies(coefficients.shape[1])] = coefficients
    return Paths.through(scipy.fft.ifft(spectrum, norm="forward"))


def _baseline(ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The straight line between (paths, 2) ends, and the direction to its left."""
    return np.linspace(ends[:, 0], ends[:, 1], POINTS, axis=1), 1j * np.exp(1j * np.angle(np.diff(ends)))


def _deviation(paths: Paths, k: int) -> np.ndarray:
    """The two ends, then 2K - 4 real coefficients in pairs."""
    curves = paths.evenly_spaced(POINTS)
    ends = curves[:, [0, -1]]
    line, left = _baseline(ends)
    spectrum = np.pad(scipy.fft.dct(((curves - line) / left).real, norm="forward"), ((0, 0), (0, POINTS)))
    return np.c_[ends, spectrum.view(complex)[:, : k - 2]]


def _from_deviation(numbers: np.ndarray) -> Paths:
    line, left = _baseline(numbers[:, :2])
    spectrum = np.pad(numbers[:, 2:], ((0, 0), (0, 1))).view(float)  # never empty, even at K = 2
    deviation = scipy.fft.idct(spectrum, n=POINTS, norm="forward")
    deviation[:, [0, -1]] = 0
    return Paths.through(line + left * deviation)


def _spline_basis(k: int) -> np.ndarray:
    """(POINTS, k) cubic B-splines on uniform, clamped knots."""
    degree = min(3, k - 1)
    knots = np.pad(np.linspace(0, 1, k - degree + 1), degree, mode="edge")
    return scipy.interpolate.BSpline.design_matrix(np.linspace(0, 1, POINTS), knots, degree).toarray()


def _fitted(curves: np.ndarray, weights: np.ndarray, k: int) -> np.ndarray:
    """Control points by least squares, under (paths or 1, POINTS) weights."""
    basis, start = _spline_basis(k), curves[:, :1]
    products = (basis[:, :, None] * basis[:, None]).reshape(POINTS, -1)
    normal = (weights @ products).reshape(-1, k, k) + 1e-10 * np.eye(k)  # solvable as K nears POINTS
    return start + (np.linalg.inv(normal) @ ((weights * (curves - start)) @ basis)[..., None])[..., 0]


def _spline(paths: Paths, k: int) -> np.ndarray:
    return _fitted(paths.evenly_spaced(POINTS), np.ones((1, POINTS)), k)


def _anchored_spline(paths: Paths, k: int) -> np.ndarray:
    """Anchors are the ends and the K // 3 sharpest turns."""
    curves = paths.evenly_spaced(POINTS)
    steps = np.diff(curves)
    turns = np.abs(np.angle(steps[:, 1:] * steps[:, :-1].conj()))
    weights = np.ones(curves.shape)
    weights[:, [0, -1]] = ANCHOR_WEIGHT
    np.put_along_axis(weights, 1 + np.argsort(-turns)[:, : k // 3], ANCHOR_WEIGHT, axis=1)
    return _fitted(curves, weights, k)


def _from_spline(controls: np.ndarray) -> Paths:
    return Paths.through(controls @ _spline_basis(controls.shape[1]).T)


HARMONIZERS = {
    "direct_k": Harmonizer(Paths.evenly_spaced, Paths.through),
    "dct": Harmonizer(_dct, _from_dct),
    "rdp_k": Harmonizer(rdp_keypoints, Paths.through),
    "anchor": Harmonizer(_anchored_spline, _from_spline),
    "spline_lsq": Harmonizer(_spline, _from_spline),
    "dct_deviation": Harmonizer(_deviation, _from_deviation),
    "fft_complex": Harmonizer(_fft, _from_fft),
}
