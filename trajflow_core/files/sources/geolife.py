"""GeoLife's layout: PERSON/Trajectory/*.plt in GMT, and PERSON/labels.txt with modes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from ..options import ReadingOptions
from ..parsing.fixes import Kind
from ..parsing.times import parse_times
from ..parsing.values import labels, numbers
from ..summary import Summary
from .delimited import read_delimited

COLUMNS = ["lat", "lon", "zero", "altitude", "days", "date", "clock"]
USED = ["lat", "lon", "date", "clock"]
PREAMBLE_LINES = 6


def person_of(path: Path) -> Path | None:
    """The folder of the person whose track this is."""
    folder = path.absolute().parent
    return folder.parent if path.suffix.lower() == ".plt" and folder.name.lower() == "trajectory" else None


def read_geolife(paths: Sequence[Path], options: ReadingOptions, summary: Summary) -> pd.DataFrame:
    """One person's fixes. Each labelled stretch is a trip, and the rest is a log."""
    rows = pa.concat_tables(_read_plt(path, summary) for path in paths).to_pandas()
    time = parse_times(rows["date"] + " " + rows["clock"]).seconds
    fixes = pd.DataFrame({"lat": numbers(rows["lat"]), "lon": numbers(rows["lon"]), "time": time})
    fixes = fixes.assign(zoneless=bool(options.source_timezone), kind=np.int8(Kind.LOG), part=np.int32(0))
    if not options.source_timezone:
        summary.remark("GeoLife's times were taken as GMT.")
    if person := person_of(paths[0]):
        fixes["user_id"] = pd.Categorical.from_codes(np.zeros(len(fixes), np.int8), pd.Index([person.name]))
        if (person / "labels.txt").exists():
            _label(
                fixes, read_delimited(person / "labels.txt", lambda names: "Start Time" in names).whole().rows
            )
    return fixes


def _read_plt(path: Path, summary: Summary) -> pa.Table:
    def skip(_: object) -> str:
        summary.skipped["wrong number of cells"] += 1
        return "skip"

    padded = path.read_bytes() + b"\n" * (PREAMBLE_LINES + 1)  # so that an empty track is no error
    return pyarrow.csv.read_csv(
        pa.BufferReader(padded),
        pyarrow.csv.ReadOptions(column_names=COLUMNS, skip_rows=PREAMBLE_LINES, use_threads=False),
        pyarrow.csv.ParseOptions(invalid_row_handler=skip),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(USED, pa.string()), include_columns=USED),
    )


def _label(fixes: pd.DataFrame, stretches: pd.DataFrame) -> None:
    start, end = (parse_times(stretches.iloc[:, at]).seconds for at in (0, 1))
    time = fixes["time"].to_numpy()
    label, order = interval_holding(time, start, end), np.argsort(time, kind="stable")
    part = np.empty(len(fixes), np.int32)
    part[order] = np.cumsum(np.diff(label[order], prepend=-1) != 0)
    fixes["part"] = part
    fixes["kind"] = np.where(label < 0, Kind.LOG, Kind.MARKED).astype(np.int8)
    fixes["mode"] = labels(stretches.iloc[:, 2], keywords=True).take(label, allow_fill=True)


def interval_holding(time: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The interval that each time lies in, or -1. Where intervals overlap, the one that started last."""
    order = np.argsort(time, kind="stable")
    first, stop = np.searchsorted(time[order], start), np.searchsorted(time[order], end, "right")
    interval = np.full(len(time), -1)
    for at in np.argsort(start, kind="stable"):
        if start[at] <= end[at]:
            interval[order[first[at] : stop[at]]] = at
    return interval
