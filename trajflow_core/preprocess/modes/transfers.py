"""Finding where a trip changes mode: between walking and riding, and between cycling and a motor."""

from typing import NamedTuple

import numpy as np

from ...geo import earth
from ...runtime.compiled import kernel
from .steps import Steps


class Pace(NamedTuple):
    """The speeds of a mode, in m/s, and the evidence, in metres, that a change to or from it needs."""

    slowest: float
    fastest: float
    cost: float


WALKING = Pace(0.4, 2.3, 80)
CYCLING = Pace(2.5, 6.0, 500)
SHORTEST_RIDE = 400  # metres from end to end; less is a run for the lights, or a jump of the receiver's


def cut_at_transfers(steps: Steps) -> np.ndarray:
    """The offsets of the legs. A wait belongs to the slower leg, and each leg keeps two fixes or more."""
    walking = _keeps_pace(steps, steps.offsets, WALKING)
    legs = _runs(walking, steps.offsets)
    first, last = legs[:-1], legs[1:] - 1
    direct = earth.distance(steps.lat[first], steps.lon[first], steps.lat[last], steps.lon[last])
    walking |= np.repeat(direct < SHORTEST_RIDE, np.diff(legs))
    legs = _runs(walking, steps.offsets)
    return _runs(walking | _keeps_pace(steps, legs, CYCLING), legs)


def _keeps_pace(steps: Steps, offsets: np.ndarray, pace: Pace) -> np.ndarray:
    """Which fixes are in a stretch at this pace, as against a faster one."""
    speed, seconds = steps.speed, steps.seconds
    # Slower steps say next to nothing, since every mode stops. They only break ties.
    evidence = seconds * np.minimum(np.maximum(speed - pace.slowest, 0.01), pace.fastest - speed)
    keeps = _viterbi(evidence, offsets, float(pace.cost))
    continues = np.ones(len(keeps) + 1, bool)
    continues[offsets] = False
    return keeps & (np.roll(keeps, -1) | ~continues[1:])  # a faster step needs the fixes at both its ends


def _runs(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """`offsets`, cut further wherever `values` changes, unless that would leave a fix alone."""
    is_end = np.zeros(len(values) + 1, bool)
    is_end[offsets] = True
    cuts = is_end | np.r_[False, values[1:] != values[:-1], False]
    return np.flatnonzero(is_end | (cuts & ~np.roll(cuts, 1) & ~np.roll(is_end, -1)))


@kernel
def _viterbi(evidence: np.ndarray, offsets: np.ndarray, cost: float) -> np.ndarray:
    """The mask that maximises, in each row, the sum of the evidence chosen less `cost` for each change."""
    lead = np.empty(len(evidence))  # of the best path that chooses this item, over the best that does not
    chosen = np.empty(len(evidence), np.bool_)
    for row in range(len(offsets) - 1):
        first, last = offsets[row], offsets[row + 1] - 1
        lead[first] = 0
        for i in range(first + 1, last + 1):
            lead[i] = min(max(lead[i - 1], -cost), cost) + evidence[i]
        chosen[last] = lead[last] > 0
        for i in range(last - 1, first - 1, -1):
            chosen[i] = lead[i] > 0 if abs(lead[i]) > cost else chosen[i + 1]
    return chosen
