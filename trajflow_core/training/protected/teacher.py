"""Trips for the flow to learn from that hold no one: drawn from the releases, and routed on their streets."""

from dataclasses import dataclass

import numpy as np

from ...data.trips import Trips
from ...geo.paths import Paths
from ...model.conditions import Conditions
from ...model.flow import Curves, FlowSettings
from ...model.flow.features import LOOP_METRES
from ...model.links.groups import PERIOD_HOURS
from . import bins
from .estimation import draw_bins
from .movement import Movement

WAVES = 4
CIRCUITY = 0.1, 0.3  # the detour that an atlas, and a network, add by themselves
JITTER = 2.0  # metres that each fix adds to a trip's length
HOOK_SHARE, HOOK_METRES = 1.0, 250.0  # a hook's size, as a share of the detour and at most
RAKING_ROUNDS, MOST_WEIGHT = 3, 8.0


@dataclass(frozen=True)
class Teacher:
    """Stands in for the flow, with straight lines that random hooks and waves bring to released lengths."""

    movement: Movement
    intervals: np.ndarray  # each mode's seconds between fixes
    on_network: bool

    def sample(self, conditions: Conditions, random: np.random.Generator, *unused: object) -> Curves:
        count, mode, distance = len(conditions), conditions.mode, conditions.distance
        band, (_, detours, speeds, _, factors) = bins.DISTANCES.of(distance), self.movement
        detour = bins.DETOURS.at(draw_bins(detours[mode, band], random))
        period = factors[mode, (conditions.hour // PERIOD_HOURS).astype(int)]
        speed = bins.SPEEDS.at(draw_bins(speeds[mode, band], random)) * period

        length = distance + detour * (distance + LOOP_METRES)
        spare = np.maximum(length * (1 - JITTER / speed / self.intervals[mode]) - distance, 0)

        # Many trips set off the wrong way, or overshoot, by a block or two.
        hooks = (random.standard_normal((2, count, 2)) @ [1, 1j]) * np.minimum(
            HOOK_SHARE * spare, HOOK_METRES
        )
        along, waves = np.linspace(0, 1, FlowSettings.keypoints), np.arange(1, WAVES + 1)[:, None]
        between = np.linspace(
            conditions.origin + hooks[0], conditions.destination + hooks[1], len(along) - 2, axis=1
        )
        line = np.c_[conditions.origin, between, conditions.destination]
        shape = (random.standard_normal((count, WAVES, 2)) @ [1, 1j]) @ (
            np.sin(np.pi * waves * along) / waves
        )
        spare = np.maximum(spare - CIRCUITY[self.on_network] * distance, 0)
        low, high = np.zeros(count), 4 * (distance + spare)
        for _ in range(14):  # the height of the waves that gives that length
            middle = (low + high) / 2
            is_short = Paths.through(line + middle[:, None] * shape).length < distance + spare
            low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
        return Curves(line + low[:, None] * shape, length, speed)

    def weights(self, trips: Trips, conditions: Conditions) -> np.ndarray:
        """Under which routed trips have the released speeds, durations and detours."""
        distance, mode, movement = conditions.distance, conditions.mode, self.movement
        band, weight = bins.DISTANCES.of(distance), np.ones(len(trips))
        margins = [
            (movement.speeds, (mode, band, bins.SPEEDS.of(trips.length / trips.duration))),
            (movement.durations, (mode, bins.DURATIONS.of(trips.duration))),
            (movement.detours, (mode, band, bins.DETOURS.of(bins.detour_of(trips.length, distance)))),
        ]
        for odds, cell in margins * RAKING_ROUNDS:
            found = np.zeros(odds.shape)
            np.add.at(found, cell, weight)
            wanted = odds / odds.sum(axis=-1, keepdims=True) * found.sum(axis=-1, keepdims=True)
            weight = (weight * ((wanted + 2) / (found + 2))[cell]).clip(1e-3, MOST_WEIGHT)
        return weight
