"""The product's own columns, in Parquet and CSV."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..atomic import replacing
from ..errors import TrajFlowError
from ..requests import Requests
from ..trips import Trips


def read_trips(source: Any, **options: Any) -> Trips:
    if isinstance(source, Trips):
        return source
    if isinstance(source, list):
        return Trips.concat([read_trips(path) for path in source])
    fixes = pd.read_csv(source) if Path(source).suffix == ".csv" else pd.read_parquet(source)
    time = pd.DatetimeIndex(fixes["time"])
    first = np.flatnonzero(fixes["trip_id"] != fixes["trip_id"].shift())
    table = fixes.drop(columns=["time", "lat", "lon"]).iloc[first].reset_index(drop=True)
    table = table.astype({name: "str" for name in table if name != "on_atlas"})
    seconds = time.as_unit("us").astype("int64").to_numpy() / 1e6
    lat, lon = fixes["lat"].to_numpy(copy=True), fixes["lon"].to_numpy(copy=True)
    notes = json.loads(fixes.attrs.get("notes", "{}"))
    return Trips(table, np.append(first, len(fixes)), seconds, lat, lon, str(time.tz), notes)


def check_output(path: str | Path, format: str | None = None, **options: Any) -> None:
    if Path(path).suffix not in (".csv", ".parquet"):
        raise TrajFlowError("The output must end in .parquet or .csv.")


def write_trips(trips: Trips, path: str | Path, format: str | None = None, **options: Any) -> None:
    fixes = trips.to_pandas()
    fixes.attrs["notes"] = json.dumps(trips.notes)
    with replacing(path) as scratch:
        if scratch.suffix == ".csv":
            fixes.to_csv(scratch, index=False)
        else:
            fixes.to_parquet(scratch)


def parse_departure(text: str, timezone: str) -> dict[str, float]:
    if len(text) <= 5:
        hour = pd.Timedelta(text + ":00").total_seconds() / 3600
        return {"from_hour": hour, "to_hour": hour}
    time = pd.Timestamp(text)
    return {"depart": (time if time.tz else time.tz_localize(timezone)).timestamp()}


def read_requests(path: str | Path, timezone: str, zones: str | Path | None = None) -> Requests:
    return Requests.of(None, False, **pd.read_csv(path).to_dict("series"))  # type: ignore[misc]


def read_od_matrix(path: str | Path, zones: str | Path | None = None) -> Requests:
    raise TrajFlowError("OD matrices cannot be read yet.")
