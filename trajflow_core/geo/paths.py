"""Polylines in the plane of `earth.to_plane`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..runtime.compiled import kernel
from ..runtime.parallel import in_slices
from ..runtime.ragged import row_of
from . import earth

if TYPE_CHECKING:
    from ..data.trips import Trips


@dataclass(frozen=True, eq=False)
class Paths:
    points: np.ndarray  # complex, flat; a path runs on past the antimeridian rather than jump
    offsets: np.ndarray

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @staticmethod
    def of(trips: "Trips") -> "Paths":
        points = earth.to_plane(trips.lat, trips.lon)
        crossings = np.cumsum(np.round(np.diff(trips.lon, prepend=0) / 360))
        crossings -= crossings[trips.first][row_of(trips.offsets)]
        return Paths(points - earth.EQUATOR * crossings, trips.offsets)

    @staticmethod
    def through(keypoints: np.ndarray) -> "Paths":
        """From a (paths, K) array."""
        count, k = keypoints.shape
        return Paths(keypoints.ravel(), np.arange(count + 1) * k)

    @property
    def length(self) -> np.ndarray:
        """Metres on the ground."""
        steps = np.zeros(len(self.points))
        in_slices(_measure, len(self), self.points, self.offsets, steps)
        return np.add.reduceat(steps, self.offsets[:-1])

    def evenly_spaced(self, k: int) -> np.ndarray:
        """(paths, k) points at equal distances along each path, its ends among them."""
        spaced = np.empty((len(self), k), complex)
        in_slices(_space, len(self), self.points, self.offsets, spaced)
        return spaced


@kernel
def norm(z: complex) -> float:
    """abs(z), without the slow guard against overflow."""
    return np.sqrt(z.real * z.real + z.imag * z.imag)


@kernel
def ground_distance(a: complex, b: complex) -> float:
    """Metres between two near points of the plane."""
    return norm(b - a) / np.cosh((a.imag + b.imag) / (2 * earth.RADIUS))


@kernel
def distances_along(path: np.ndarray) -> np.ndarray:
    along = np.zeros(len(path))
    for i in range(1, len(path)):
        along[i] = along[i - 1] + norm(path[i] - path[i - 1])
    return along


@kernel
def points_at(path: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The points at rising shares, from 0 to 1, of a path's length."""
    along = distances_along(path)
    points = np.empty(len(shares), np.complex128)
    j = 1
    for i in range(len(shares)):
        target = shares[i] * along[-1]
        while j < len(path) - 1 and along[j] < target:
            j += 1
        beyond = (target - along[j - 1]) / max(along[j] - along[j - 1], 1e-12)
        points[i] = path[j - 1] + (path[j] - path[j - 1]) * beyond
    return points


@kernel
def _measure(start: int, stop: int, points: np.ndarray, offsets: np.ndarray, steps: np.ndarray) -> None:
    for path in range(start, stop):
        for i in range(offsets[path] + 1, offsets[path + 1]):
            steps[i] = ground_distance(points[i - 1], points[i])


@kernel
def _space(start: int, stop: int, points: np.ndarray, offsets: np.ndarray, spaced: np.ndarray) -> None:
    shares = np.linspace(0, 1, spaced.shape[1])
    for path in range(start, stop):
        spaced[path] = points_at(points[offsets[path] : offsets[path + 1]], shares)


def mirror_images(curves: np.ndarray) -> np.ndarray:
    """(4, trips, K) curves with the same ends: as given, flipped over the chord, and both end for end."""
    first, last = curves[:, :1], curves[:, -1:]
    flipped = first + np.conj(curves - first) * np.exp(2j * np.angle(last - first))
    images = np.stack([curves, flipped, (first + last - curves)[:, ::-1], (first + last - flipped)[:, ::-1]])
    images[..., [0, -1]] = curves[:, [0, -1]]  # exactly
    return images
