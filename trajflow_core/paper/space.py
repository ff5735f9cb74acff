"""Between trips on the map and the numbers that a research net takes and gives."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..geo import earth, grid
from ..geo.paths import Paths
from ..harmonize import HARMONIZERS
from ..model.conditions import Conditions
from ..runtime.ragged import row_of
from .settings import ResearchSettings

DEPARTURE_BINS = 288
NUMBERS = 10


class PaperConditions(NamedTuple):
    numbers: np.ndarray  # (trips, NUMBERS), not yet standardised
    departure: np.ndarray
    zones: np.ndarray  # (trips, 2); the last id stands for any zone that training did not see
    mode: np.ndarray


@dataclass(frozen=True, eq=False)
class Space:
    settings: ResearchSettings
    zone_keys: np.ndarray  # sorted
    extent: np.ndarray  # the middle of the trip ends in the plane, east and north, and their spread

    @staticmethod
    def learn(settings: ResearchSettings, conditions: Conditions) -> "Space":
        ends = _ends(conditions)
        near = ends[0, 0] + earth.wrapped(ends - ends[0, 0])
        extent = np.array([near.real.mean(), near.imag.mean(), near.std() / np.sqrt(2) + 1])
        return Space(settings, np.unique(_zone_keys(ends, settings.zone_level)), extent)

    def describe(self, conditions: Conditions, length: np.ndarray) -> PaperConditions:
        """The conditions, with as much of the ends' positions as the setting `ends` shows."""
        keys = _zone_keys(_ends(conditions), self.settings.zone_level)
        if self.settings.ends == "centres":
            conditions = self.moved(conditions, np.zeros((len(conditions), 4)))
        ends, (middle, spread) = _ends(conditions), self._map_frame(conditions)
        chord = np.diff(ends) / _trip_frame(conditions, length)[1]
        motion = np.log1p([length, conditions.duration, length / conditions.duration]).T
        positions = np.c_[np.log1p(conditions.distance), np.c_[chord, (ends - middle) / spread].view(float)]
        return PaperConditions(
            np.c_[motion, positions * (self.settings.ends != "zones")],
            (conditions.hour % 24 * (DEPARTURE_BINS / 24) + 1e-6).astype(int),
            grid.rows_among(self.zone_keys, keys),
            conditions.mode,
        )

    def places_in_zones(self, conditions: Conditions) -> np.ndarray:
        """(trips, 4): what the OD head predicts, each end's offset from its zone's centre in zone widths."""
        return (_ends(conditions) / self._zone_width).view(float) % 1 - 0.5

    def moved(self, conditions: Conditions, places: np.ndarray) -> Conditions:
        """With the ends at other places in the same zones."""
        shift = (places - self.places_in_zones(conditions)).view(complex) * self._zone_width
        origin, destination = (_ends(conditions) + shift).T
        return replace(conditions, origin=origin, destination=destination)

    def encode(self, paths: Paths, conditions: Conditions, length: np.ndarray) -> np.ndarray:
        """(trips, K, 2): normalised, then harmonized."""
        centre, scale = (part[row_of(paths.offsets), 0] for part in self._frame(conditions, length))
        normal = Paths((paths.points - centre) / scale, paths.offsets)
        numbers = HARMONIZERS[self.settings.harmonizer].encode(normal, self.settings.k)
        return np.stack([numbers.real, numbers.imag], axis=-1)

    def decode(self, numbers: np.ndarray, conditions: Conditions, length: np.ndarray) -> Paths:
        """Paths on the map, sheared to meet their ends exactly, unless nothing but the curve places them."""
        normal = HARMONIZERS[self.settings.harmonizer].decode(numbers[..., 0] + 1j * numbers[..., 1])
        centre, scale = self._frame(conditions, length)
        curves = centre + scale * normal.points.reshape(len(conditions), -1)
        if self.settings.ends == "zones" and not self.settings.od:
            return Paths.through(curves)
        first, last = (_ends(conditions) - curves[:, [0, -1]]).T
        return Paths.through(curves + np.linspace(first, last, curves.shape[1], axis=1))

    @property
    def _zone_width(self) -> float:
        return grid.FINEST * 2.0**self.settings.zone_level

    def _frame(self, conditions: Conditions, length: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(trips, 1) centres and scales."""
        return _trip_frame(conditions, length) if self.settings.od else self._map_frame(conditions)

    def _map_frame(self, conditions: Conditions) -> tuple[np.ndarray, np.ndarray]:
        east, north, spread = self.extent
        origin = conditions.origin[:, None]
        return origin - earth.wrapped(origin - complex(east, north)), np.full(origin.shape, spread)


def _trip_frame(conditions: Conditions, length: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Scaled by the path's length, since the distance between its ends would collapse a loop."""
    centre = _ends(conditions).mean(axis=1, keepdims=True)
    return centre, (length[:, None] + 1) / 4 / earth.ground_scale(centre)


def _ends(conditions: Conditions) -> np.ndarray:
    return np.stack([conditions.origin, conditions.destination], axis=1)


def _zone_keys(ends: np.ndarray, level: int) -> np.ndarray:
    return grid.key_of(grid.codes_at(ends.ravel()), level, 0).reshape(ends.shape)
