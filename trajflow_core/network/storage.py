"""A network's file: Parquet with a row for each edge, and the credit and banned turns in its metadata.

The rows run along each way in turn, and a position is the step from the one before, so that they compress
well. The edges' numbers and their nodes follow from the positions, and are not stored.
"""

import json
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ..runtime.ragged import items_of, offsets_of

COLUMNS = {
    "way_id": "int64",
    "name": "str",
    "road_class": "int8",
    "forward": "int8",
    "backward": "int8",
    "limit": "int16",
}


def in_z_order(
    edges: pd.DataFrame, offsets: np.ndarray, lat: np.ndarray, lon: np.ndarray, ends: np.ndarray
) -> tuple[tuple[pd.DataFrame, np.ndarray, np.ndarray, np.ndarray], np.ndarray]:
    """A Network's first four fields, and each node's id, given the (edges, 2) ids of the `ends`.

    Neighbouring edges come to lie together in memory, which speeds up searches. Saved models refer to links
    by number, so this order must never change.
    """
    order = np.argsort(_spread(lon[offsets[:-1]]) | _spread(lat[offsets[:-1]]) << 1, kind="stable")
    points, offsets = items_of(offsets, order)
    node, ids = pd.factorize(ends[order].ravel())
    tail, head = node.astype(np.int32).reshape(-1, 2).T
    edges = edges.take(order).reset_index(drop=True).assign(tail=tail, head=head, file_row=order)
    return (edges, offsets, lat[points], lon[points]), ids


def position_ids(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    return (lat.astype(np.int64) << 32) + lon


def encode(
    edges: pd.DataFrame,
    offsets: np.ndarray,
    lat: np.ndarray,
    lon: np.ndarray,
    banned_turns: list[list[int]],
    credit: str,
) -> bytes:
    # Where several nodes share a position, as on two floors of a station, each has its own rank.
    node, position = edges[["tail", "head"]].to_numpy().ravel(), _end_positions(offsets, lat, lon).ravel()
    of_node = pd.Series(position[np.unique(node, return_index=True)[1]])
    rank = of_node.groupby(of_node).cumcount().to_numpy(np.int32)[node]
    rows = np.argsort(edges["file_row"].to_numpy())
    points, offsets = items_of(offsets, rows)
    columns = edges[list(COLUMNS)].astype(COLUMNS).assign(tail_rank=rank[::2], head_rank=rank[1::2])
    table = pa.Table.from_pandas(columns.take(rows), preserve_index=False)
    for name, values in {"lat_steps": lat, "lon_steps": lon}.items():
        steps = np.diff(values[points].astype(np.int32), prepend=np.int32(0))
        table = table.append_column(name, pa.LargeListArray.from_arrays(offsets, steps))
    pq.write_table(
        table.replace_schema_metadata({"credit": credit, "banned_turns": json.dumps(banned_turns)}),
        file := pa.BufferOutputStream(),
        compression="zstd",
        compression_level=9,
        use_dictionary=False,
        column_encoding={"way_id": "DELTA_BINARY_PACKED"},
    )
    return file.getvalue().to_pybytes()


def decode(content: bytes) -> tuple[Any, ...]:
    """The arguments of `encode`."""
    table = pq.read_table(pa.BufferReader(content))
    steps = [table[name].combine_chunks() for name in ("lat_steps", "lon_steps")]
    offsets = offsets_of(steps[0].value_lengths().to_numpy())
    lat, lon = (np.cumsum(one.flatten().to_numpy(), dtype=np.int32) for one in steps)
    ends, rank = _end_positions(offsets, lat, lon), np.c_[table["tail_rank"], table["head_rank"]]
    if rank.any():
        ends = position_ids(pd.factorize(ends.ravel())[0].reshape(-1, 2), rank)
    fields = in_z_order(table.select(list(COLUMNS)).to_pandas(), offsets, lat, lon, ends)[0]
    metadata = table.schema.metadata
    return *fields, json.loads(metadata[b"banned_turns"]), metadata[b"credit"].decode()


def _end_positions(offsets: np.ndarray, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    ends = np.c_[offsets[:-1], offsets[1:] - 1]
    return position_ids(lat[ends], lon[ends])


def _spread(coordinates: np.ndarray) -> np.ndarray:
    """The top 24 bits of each, which are cells of about 3 m, with a zero after every bit."""
    bits = (coordinates.astype(np.int64) + 2**31) >> 8
    for shift in (16, 8, 4, 2, 1):
        bits = (bits | bits << shift) & (2**64 - 1) // (2**shift + 1)
    return bits
