"""A sample of a whole column, gathered a chunk at a time."""

import numpy as np
import pandas as pd

SIZE = 100_000


class EvenSample:
    """Values at even steps, however they were split into chunks; all of them if they are few."""

    def __init__(self) -> None:
        self.values = pd.Series()
        self._seen, self._stride = 0, 1

    def add(self, values: pd.Series, wanted: np.ndarray) -> None:
        rows, before = np.flatnonzero(wanted), self._seen
        self._seen += len(rows)
        while self._seen > SIZE * self._stride:
            self.values, self._stride = self.values.iloc[::3], 3 * self._stride
        chosen = values.iloc[rows[-before % self._stride :: self._stride]]
        self.values = pd.concat([self.values, chosen], ignore_index=True) if before else chosen
