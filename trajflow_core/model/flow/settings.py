"""The architecture of the flows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

# Of formats 1 and 2, and of every research model's flow of length and speed.
FEWER_FEATURES: dict[str, Any] = {"harmonics": [1], "place_levels": [4, 6, 8], "place_features": 8}


@dataclass(frozen=True)
class FlowSettings:
    keypoints: int = 20
    width: int = 128  # of the shape's field. That of the length and speed has half.
    depth: int = 4
    # Multiples of the bearing whose waves are given. A route on a grid of streets repeats every right angle.
    harmonics: Sequence[int] = (1, 2, 3, 4, 8)
    place_levels: Sequence[int] = (3, 5, 7)  # cells of about 250 m to 4 km
    place_features: int = 16  # of a cell

    @property
    def numbers(self) -> int:
        """See Features."""
        return 6 + 2 * len(self.harmonics)

    @property
    def places(self) -> int:
        """The features of a trip's two ends."""
        return 2 * len(self.place_levels) * self.place_features
