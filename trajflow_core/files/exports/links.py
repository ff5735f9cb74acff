"""The links that generated trips took, as a table in Parquet or CSV."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ...data.trips import Trips
from ...errors import TrajFlowError
from ...runtime.atomic import replacing
from ..metadata import KEY, Metadata
from .marks import mark_columns
from .text import csv_cells, csv_lines, iso_times

ENDINGS = (".parquet", ".csv", ".csv.gz")


def check_links_name(path: Path) -> None:
    if not path.name.lower().endswith(ENDINGS):
        raise TrajFlowError(f"End the name of the links' file in {' or '.join(ENDINGS)}, unlike {path}.")


@contextmanager
def writing_links(
    path: Path, first: Trips, links_of: Callable[[Trips], pd.DataFrame]
) -> Iterator[Callable[[Trips], None]]:
    """Yield a function that adds a batch's links. The file appears only if the block succeeds.

    `first` is any of the batches, which shows the columns and the notes.
    """
    example = links_of(first.take([0]))
    with replacing(path) as scratch, ExitStack() as stack:
        if path.suffix.lower() == ".parquet":
            schema = pa.Schema.from_pandas(example, preserve_index=False)
            schema = schema.with_metadata({KEY: Metadata.text_of(first)})
            writer = stack.enter_context(pyarrow.parquet.ParquetWriter(scratch, schema, compression="zstd"))
            yield lambda trips: writer.write_table(pa.Table.from_pandas(links_of(trips), schema, False))
        else:
            compression, marks = "gzip" if path.suffix.lower() == ".gz" else None, mark_columns(first.notes)
            file = stack.enter_context(pa.output_stream(str(scratch), compression=compression))
            file.write(",".join([*example.columns, *marks]).encode() + b"\n")
            yield lambda trips: file.write(_csv_text(links_of(trips), trips.timezone, marks))


def _csv_text(links: pd.DataFrame, timezone: str, marks: dict[str, str]) -> bytes:
    if links.empty:
        return b""
    seconds = (links["time"] - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy(np.float64)
    cells = [iso_times(seconds, timezone) if name == "time" else csv_cells(links[name]) for name in links]
    return "\n".join([*csv_lines(*cells, *marks.values()).to_pylist(), ""]).encode()
