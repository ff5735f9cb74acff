"""As much of a set of trips as the figures need: a few hundred bytes a trip."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from ...data.trips import Trips
from ...errors import TrajFlowError
from ...evaluation.paths import path_km, paths_of
from ...harmonize import Paths, rdp_keypoints
from ...runtime.atomic import replacing

KEYPOINTS = 48
REAL = "real"  # the name of the test trips' sketches, beside each recipe's answers to them in the same order


class Sketches(NamedTuple):
    lines: np.ndarray  # (trips, KEYPOINTS) points of the plane, to a metre or so
    km: np.ndarray

    @staticmethod
    def of(trips: Trips) -> "Sketches":
        lines = rdp_keypoints(Paths.of(trips), KEYPOINTS)
        return Sketches(lines.astype(np.complex64), path_km(paths_of(trips)))

    def save(self, path: Path) -> None:
        with replacing(path) as scratch:
            safetensors.numpy.save_file({"lines": self.lines.view(np.float32), "km": self.km}, scratch)

    @staticmethod
    def load(path: Path) -> "Sketches":
        try:
            arrays = safetensors.numpy.load(path.read_bytes())
        except safetensors.SafetensorError:
            raise TrajFlowError(f"{path} is damaged. Copy it again, or use --no-report.") from None
        return Sketches(arrays["lines"].view(np.complex64), arrays["km"])
