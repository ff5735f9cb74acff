"""The modes, the classes of road and railway, and how each mode moves on each."""

import numpy as np

MODES = np.array(["WALK", "BIKE", "BUS", "CAR", "TRAIN"])
WALK, BIKE, BUS, CAR, TRAIN = range(5)

# A ramp joins an expressway to the streets or to another; a platform joins a line to its station.
STREET, AVENUE, RAMP, EXPRESSWAY, PLATFORM, RAIL, SHINKANSEN = range(7)

# Metres a second, by mode and class; zero where the mode may not go.
SPEED = (
    np.array(
        [
            [4.8, 4.8, 0, 0, 0, 0, 0],
            [14, 15, 0, 0, 0, 0, 0],
            [0, 22, 0, 0, 0, 0, 0],
            [18, 36, 40, 85, 0, 0, 0],
            [0, 0, 0, 0, 5, 65, 230],
        ]
    )
    / 3.6
)

# Drivers leave side streets, then avenues, once this many metres from both ends. It keeps searches small.
REACH = np.full(SPEED.shape, np.inf)
REACH[CAR, [STREET, AVENUE]] = 1200, 20_000

SECONDS_BETWEEN_FIXES = np.array([40, 20, 20, 15, 20])
