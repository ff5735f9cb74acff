"""Building text a column at a time."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...data.trips import Trips
from ...runtime.parallel import mapped
from ..batches import batches_of
from ..parsing.values import FORMULA, text_of

FIXES_AT_ONCE = 250_000
MOST_THREADS = 4  # more would wait for the disk, each holding its text


def joined(*pieces: str | np.ndarray | pa.Array) -> pa.Array:
    """Row by row, constants, numbers and text end to end. Numbers keep every digit."""
    return pc.binary_join_element_wise(*map(_as_text, (*pieces, "")))


def per_trip(trips: Trips, fixes: pa.Array, separator: str = ",") -> pa.Array:
    """Each trip's fixes as one text."""
    return in_rows(trips.offsets, fixes, separator)


def in_rows(offsets: np.ndarray, items: pa.Array, separator: str = ",") -> pa.Array:
    """The items between each two offsets as one text."""
    return pc.binary_join(pa.LargeListArray.from_arrays(offsets, items), _as_text(separator))


def iso_times(seconds: np.ndarray, timezone: str | None = None) -> pa.Array:
    """ISO 8601 in UTC or with a zone's offsets, and with fractions of a second only if there are any."""
    microseconds = np.round(seconds * 1e6).astype("datetime64[us]")
    local = (
        pd.DatetimeIndex(microseconds, tz="UTC").tz_convert(timezone or "UTC").tz_localize(None).to_numpy()
    )
    which, offsets = pd.factorize((local - microseconds) // np.timedelta64(1, "m"))
    suffixes = [
        f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}" for minutes in offsets
    ]
    clock = pc.utf8_replace_slice(_as_text(local), 10, 11, "T")
    suffix = pa.array(suffixes, pa.string()).take(which) if timezone else "Z"
    return joined(clock if (seconds % 1).any() else pc.utf8_slice_codeunits(clock, 0, 19), suffix)


def xml_text(column: pd.Series) -> pa.Array:
    text = pc.replace_substring_regex(
        text_of(column), r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]", "\ufffd"
    )
    for character, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ('"', "&quot;"), ("\r", "&#13;")):
        text = pc.replace_substring(text, character, entity)
    return text


def csv_cells(column: pd.Series) -> pa.Array:
    """Quoted where need be, and never a formula to a spreadsheet."""
    if pd.api.types.is_numeric_dtype(column):
        return _as_text(pa.array(column)).fill_null("")
    text = pc.replace_substring_regex(text_of(column), f"^({FORMULA})", r"'\1")
    quoted = joined('"', pc.replace_substring(text, '"', '""'), '"')
    return pc.if_else(pc.match_substring_regex(text, r'[",;\t\r\n]'), quoted, text).fill_null("")


def csv_lines(*cells: str | np.ndarray | pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*map(_as_text, (*cells, ",")))


def csv_table(rows: pd.DataFrame) -> bytes:
    lines = csv_lines(*(csv_cells(rows[name]) for name in rows.columns)).to_pylist()
    return "\n".join([",".join(rows.columns), *lines, ""]).encode()


def write_text(
    batches: Iterable[Trips],
    path: Path,
    head: str,
    body: Callable[[Trips], pa.Array],
    tail: str = "",
    between: str = "\n",
) -> None:
    """Write the items that `body` makes of each batch of trips. A name ending in .gz is compressed."""

    def text_between(separator: str, trips: Trips) -> pa.Buffer:
        items = body(trips)
        whole = pa.LargeListArray.from_arrays([0, len(items)], items)
        return pc.binary_join(whole, _as_text(separator))[0].as_buffer()

    parts = (part for batch in batches for part in batches_of(batch, FIXES_AT_ONCE))
    with pa.output_stream(str(path), compression="gzip" if path.suffix.lower() == ".gz" else None) as file:
        for number, text in enumerate(mapped(text_between, parts, between, most_threads=MOST_THREADS)):
            file.write((between if number else f"{head}\n").encode())
            file.write(text)
        file.write(f"\n{tail}".encode())


def _as_text(piece: str | np.ndarray | pa.Array) -> pa.Array | pa.Scalar:
    if isinstance(piece, str):
        return pa.scalar(piece, pa.large_string())
    return (pa.array(piece) if isinstance(piece, np.ndarray) else piece).cast(pa.large_string())
