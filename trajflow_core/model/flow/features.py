"""A trip's conditions as the tensors that the flows take."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from ..conditions import Conditions
from ..device import tensor_on
from .places import PlaceFeatures

LOOP_METRES = 50.0  # added to the distance between the ends, so that a loop's has a logarithm


class Features(NamedTuple):
    numbers: Tensor  # log distance, weekend, and waves of the bearing and the hour
    mode: Tensor
    hour: Tensor
    duration: Tensor  # (trips, 2): whether it is given, and its logarithm
    cells: Tensor  # with `blend`: see PlaceFeatures.surroundings
    blend: Tensor

    @staticmethod
    def of(conditions: Conditions, places: PlaceFeatures) -> "Features":
        bearing, clock = np.angle(conditions.destination - conditions.origin), conditions.hour * (np.pi / 12)
        numbers = [log_distance(conditions), conditions.hour >= 24]
        angles = [*np.outer(places.settings.harmonics, bearing), clock, 2 * clock]
        numbers += [wave(angle) for angle in angles for wave in (np.cos, np.sin)]
        given = np.isfinite(conditions.duration)
        duration = np.c_[given, np.log(np.where(given, conditions.duration / 600, 1))]
        around = places.surroundings(np.c_[conditions.origin, conditions.destination])
        columns = np.stack(numbers, 1), conditions.mode, conditions.hour.astype(int), duration, *around
        return Features(*(tensor_on(places.table.weight.device, column) for column in columns))


def log_distance(conditions: Conditions) -> np.ndarray:
    return np.log((conditions.distance + LOOP_METRES) / 2000)
