"""Learned features of the cells round a trip's ends."""

import numpy as np
from torch import Tensor, nn

from ...geo import grid
from ..conditions import Conditions
from .settings import FlowSettings

FEWEST_ENDS = 3


def places_of(conditions: Conditions, settings: FlowSettings) -> np.ndarray:
    """Sorted keys of the cells in which enough trips began or ended to learn features from."""
    codes = grid.codes_at(np.r_[conditions.origin, conditions.destination])
    keys, ends = np.unique(
        [grid.key_of(codes, level, 0) for level in settings.place_levels], return_counts=True
    )
    return keys[ends >= FEWEST_ENDS]


class PlaceFeatures(nn.Module):
    def __init__(self, keys: np.ndarray, settings: FlowSettings) -> None:
        super().__init__()
        self.keys, self.settings = keys, settings
        # The last row, which stays zero, stands for every other cell.
        self.table = nn.EmbeddingBag(len(keys) + 1, settings.place_features, mode="sum", padding_idx=-1)
        nn.init.zeros_(self.table.weight)

    def surroundings(self, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(trips, ends * levels, 4) rows and bilinear weights of the cells round (trips, ends) points."""
        levels = np.array(self.settings.place_levels)[:, None]
        width = grid.FINEST * 2.0**levels
        ends = ends[:, :, None, None]
        east, north = np.array([0, 1, 0, 1]), np.array([0, 0, 1, 1])
        around = ends + width * (east - 0.5 + 1j * (north - 0.5))
        keys = grid.key_of(grid.codes_at(around.ravel()).reshape(around.shape), levels, 0)
        x, y = (ends.real / width - 0.5) % 1, (ends.imag / width - 0.5) % 1
        blend = np.where(east, x, 1 - x) * np.where(north, y, 1 - y)
        return grid.rows_among(self.keys, keys).reshape(len(ends), -1, 4), blend.reshape(len(ends), -1, 4)

    def forward(self, rows: Tensor, blend: Tensor) -> Tensor:
        return self.table(rows.flatten(0, 1), per_sample_weights=blend.flatten(0, 1)).view(len(rows), -1)
