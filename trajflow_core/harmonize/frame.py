"""Each trip's own frame, in which a walk round the block and a ride across Japan look alike."""

from dataclasses import dataclass

import numpy as np

from ..geo import earth


@dataclass(frozen=True, eq=False)
class Frame:
    """Turned from origin to destination, and scaled by how far a path of that length can stray.

    The scale comes from the path's length rather than the distance between its ends, so loops survive.
    """

    origin: np.ndarray  # points of the plane
    destination: np.ndarray
    length: np.ndarray  # metres

    def shape_of(self, keypoints: np.ndarray) -> np.ndarray:
        """(trips, K) keypoints as (trips, K - 2, 2) offsets from the straight line, of order one."""
        offsets = (keypoints - self._line(keypoints.shape[1])) / self._unit
        return np.stack([offsets.real, offsets.imag], axis=-1)[:, 1:-1]

    def keypoints_of(self, shape: np.ndarray) -> np.ndarray:
        offsets = np.pad(shape[..., 0] + 1j * shape[..., 1], ((0, 0), (1, 1)))
        return self._line(offsets.shape[1]) + offsets * self._unit

    def _line(self, k: int) -> np.ndarray:
        return np.linspace(self.origin, self.destination, k, axis=1)

    @property
    def _unit(self) -> np.ndarray:
        chord = self.destination - self.origin
        length = self.length / earth.ground_scale(self.origin + chord / 2)
        # Twice the farthest that a path of this length can stray from its chord.
        slack = np.sqrt(np.maximum(length**2 - np.abs(chord) ** 2, 0))
        return ((slack / 8 + length / 200 + 1) * np.exp(1j * np.angle(chord)))[:, None]
