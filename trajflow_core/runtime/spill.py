"""Rows spilled to disk in numbered partitions, so that data larger than memory can be regrouped."""

import weakref
from collections import defaultdict
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile, gettempdir
from threading import Lock

import numpy as np
import pyarrow as pa

from ..errors import TrajFlowError

IN_MEMORY = 64 * 2**20  # bytes, below which the disk is not used


class Spill:
    """The file has no name, so private rows do not outlive the process, even if it is killed."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115 - it lives as long as this object
        self._spans: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self._lock = Lock()
        weakref.finalize(self, self._file.close)

    def append(self, partition: int, rows: pa.Table) -> None:
        """Add rows to the end of one partition."""
        with self._lock:
            start = self._file.seek(0, 2)
            try:
                with pa.ipc.new_stream(self._file, rows.schema) as writer:
                    writer.write_table(rows)
            except OSError as error:
                raise TrajFlowError(
                    f"Cannot write a temporary file in {gettempdir()} ({error}). "
                    "Set TMPDIR to a folder with more room."
                ) from None
            self._spans[partition].append((start, self._file.tell() - start))

    def scatter(self, partitions: np.ndarray, rows: pa.Table) -> None:
        """Add each row to the partition of its number, from 0, keeping their order."""
        for partition, part in split(partitions, rows):
            self.append(partition, part)

    @property
    def partitions(self) -> list[int]:
        """The numbers of those that hold anything, in order."""
        return sorted(self._spans)

    def parts(self, partition: int) -> Iterator[pa.Table]:
        """A partition's rows, in the pieces in which they were appended."""
        for start, size in self._spans[partition]:
            with self._lock:
                self._file.seek(start)
                content = self._file.read(size)
            yield pa.ipc.open_stream(content).read_all()

    def read(self, partition: int) -> pa.Table:
        return pa.concat_tables(self.parts(partition))

    def __iter__(self) -> Iterator[pa.Table]:
        return map(self.read, self.partitions)


def split(partitions: np.ndarray, rows: pa.Table) -> Iterator[tuple[int, pa.Table]]:
    """Each partition's number and its rows, in order. They are copies: a slice would keep all alive."""
    sizes, rows = np.bincount(partitions), rows.combine_chunks()
    # NumPy's stable sort is a radix sort for integers of up to 16 bits.
    order = np.argsort(partitions.astype(np.min_scalar_type(len(sizes))), kind="stable")
    ends = np.cumsum(sizes)
    for partition in np.flatnonzero(sizes):
        yield int(partition), rows.take(order[ends[partition] - sizes[partition] : ends[partition]])


def as_table(records: np.ndarray) -> pa.Table:
    """A structured array as one column of opaque rows, which is the quickest to scatter."""
    kind, content = pa.binary(records.itemsize), pa.py_buffer(records.view(np.uint8))
    return pa.table({"record": pa.Array.from_buffers(kind, len(records), [None, content])})


def as_records(rows: pa.Table, dtype: np.dtype) -> np.ndarray:
    column = rows["record"].combine_chunks()
    return np.frombuffer(column.buffers()[1], dtype, len(column), column.offset * dtype.itemsize)
