"""Moving a trip's halts to where its mode halts: stations, bus stops and traffic lights."""

import numpy as np

from ...runtime.compiled import kernel
from .time_steps import SPACING, Speeds, usual_speed

STANDING = 0.08  # of the trip's mean speed
LEEWAY = 0.45  # a halt may move by this share of the way to the one before or after it
SLOW = 0.6  # of the usual speed where the halt was drawn, for another place to be better


@kernel
def with_halts_moved(
    relative: np.ndarray,
    seconds: np.ndarray,
    effort: np.ndarray,
    reached: np.ndarray,
    path: np.ndarray,
    along: np.ndarray,
    mode: int,
    atlas: Speeds,
) -> np.ndarray:
    """Time steps' speeds, scaled between halts so that each is at the slowest place near it."""
    done = np.cumsum(relative * seconds) / (relative * seconds).sum()
    stands = relative < STANDING
    last_moves = np.append(np.flatnonzero(~stands[:-1] & stands[1:]), len(relative) - 1)
    moved, first, was, now = relative.copy(), 0, 0.0, 0.0
    for halt, step in enumerate(last_moves):
        at = best = done[step]
        if halt < len(last_moves) - 1:
            room = LEEWAY * min(at - max(was, now), done[last_moves[halt + 1]] - at)
            places = np.linspace(at - room, at + room, 2 * int(room * along[-1] / SPACING) + 3)
            speeds = [
                usual_speed(path, along, share, mode, atlas) for share in np.interp(places, effort, reached)
            ]
            least = SLOW * speeds[len(speeds) // 2]
            for i, speed in enumerate(speeds):
                if 0 < speed < least:
                    best, least = places[i], speed
        moved[first : step + 1] *= (best - now + 1e-12) / (at - was + 1e-12)
        first, was, now = step + 1, at, best
    return moved
