"""A net's training examples, shuffled into partitions of which one at a time is in memory."""

from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np
import torch
from torch import Tensor

from ..runtime.spill import Spill, as_records, as_table

PARTITION_SIZE = 250_000  # examples, on average at most
VALIDATION_DRAWS = 6000

Columns = list[Tensor]


class Examples:
    """Examples are drawn in proportion to their weight. `held` ones are only used for validation."""

    def __init__(
        self,
        batches: Iterable[tuple[np.ndarray, Columns]],
        weight: np.ndarray,
        held: np.ndarray,
        seed: int,
        validation_draws: int = VALIDATION_DRAWS,
    ) -> None:
        """Each batch comes with its examples' positions in `weight` and `held`."""
        random = np.random.default_rng(seed)
        partitions = random.integers(len(weight) // PARTITION_SIZE + 1, size=len(weight))
        learned = weight * ~held
        unseen = weight * held if (weight * held).any() else learned
        draws = np.bincount(
            random.choice(len(weight), validation_draws, p=unseen / unseen.sum()), minlength=len(weight)
        )
        self._spill, self._shares = Spill(), np.bincount(partitions, learned) / learned.sum()
        kept = []
        for rows, columns in batches:
            records, self.device = _records(learned[rows], columns), columns[0].device
            self._spill.scatter(partitions[rows][~held[rows]], as_table(records[~held[rows]]))
            kept.append(records.repeat(draws[rows]))
        self._dtype, self._size = records.dtype, int((~held).sum())
        self.validation = self._columns(np.concatenate(kept))  # a fixed sample of the held-out examples

    def draws(self, batch: int, random: np.random.Generator) -> Iterator[Columns]:
        """Batches without end. Each partition gives its share of an epoch in turn."""
        partitions = np.flatnonzero(self._shares)
        while True:
            for partition in random.permutation(partitions):
                records = as_records(self._spill.read(int(partition)), self._dtype)
                columns, edges = self._columns(records), np.cumsum(records["weight"])
                for _ in (
                    count()
                    if len(partitions) == 1
                    else range(int(self._shares[partition] * self._size / batch) + 1)
                ):
                    rows = np.searchsorted(edges[:-1], random.random(batch) * edges[-1], "right")
                    chosen = torch.as_tensor(rows, device=self.device)
                    yield [column[chosen] for column in columns]

    def _columns(self, records: np.ndarray) -> Columns:
        names = map(str, range(len(records.dtype.descr) - 1))
        return [torch.as_tensor(records[name].copy(), device=self.device) for name in names]


def _records(weight: np.ndarray, columns: Columns) -> np.ndarray:
    arrays = {"weight": weight} | {str(at): column.cpu().numpy() for at, column in enumerate(columns)}
    records = np.empty(len(weight), [(name, array.dtype, array.shape[1:]) for name, array in arrays.items()])
    for name, array in arrays.items():
        records[name] = array
    return records
