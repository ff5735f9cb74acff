"""Trips simplified to what the figures need: a few hundred bytes a trip."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from ...data.trips import Trips
from ...errors import Option, TrajFlowError
from ...evaluation.resampling import length_km, resample
from ...geo.paths import Paths
from ...harmonize import rdp_keypoints
from ...runtime.atomic import replacing

KEYPOINTS = 48
REAL = "real"  # names the test trips in figures, beside each recipe's answers to them in the same order


class SimplifiedTrips(NamedTuple):
    lines: np.ndarray  # (trips, KEYPOINTS) points of the plane, to a metre or so
    km: np.ndarray

    @staticmethod
    def of(trips: Trips) -> "SimplifiedTrips":
        lines = rdp_keypoints(Paths.of(trips), KEYPOINTS)
        return SimplifiedTrips(lines.astype(np.complex64), length_km(resample(trips)))

    def save(self, path: Path) -> None:
        with replacing(path) as scratch:
            safetensors.numpy.save_file({"lines": self.lines.view(np.float32), "km": self.km}, scratch)

    @staticmethod
    def load(path: Path) -> "SimplifiedTrips":
        try:
            arrays = safetensors.numpy.load(path.read_bytes())
        except safetensors.SafetensorError:
            raise TrajFlowError(
                f"{path} is damaged. Copy it again.", Option("report", False, "for the tables alone")
            ) from None
        return SimplifiedTrips(arrays["lines"].view(np.complex64), arrays["km"])
