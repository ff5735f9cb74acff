"""Google's location history: Takeout's Records and Semantic Location History, and a phone's Timeline."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from ..parsing.table import Table
from ..parsing.times import parse_times
from ..parsing.values import numbers
from .geolife import interval_holding

MODES = {
    **dict.fromkeys(["WALKING", "ON_FOOT", "RUNNING", "HIKING", "WALKING_NORDIC"], "WALK"),
    **dict.fromkeys(["CYCLING", "ON_BICYCLE"], "BIKE"),
    **dict.fromkeys(["IN_PASSENGER_VEHICLE", "IN_VEHICLE", "IN_TAXI"], "CAR"),
    **dict.fromkeys(["IN_TRAIN", "IN_SUBWAY", "IN_TRAM"], "TRAIN"),
    **dict.fromkeys(["UNKNOWN_ACTIVITY_TYPE", "UNKNOWN", "STILL", ""], None),
    "IN_BUS": "BUS",
    "MOTORCYCLING": "MOTORCYCLE",
}
SEGMENT_KINDS = {"timelinePath", "visit", "activity"}


def read_google(document: Any) -> Table | None:
    """None for any other JSON."""
    if isinstance(document, list):  # as an iPhone exports it
        is_timeline = any(_field(one, "startTime") and one.keys() & SEGMENT_KINDS for one in document[:100])
        return _timeline(document, []) if is_timeline else None
    if not isinstance(document, dict):
        return None
    if document.keys() & {"semanticSegments", "rawSignals"}:
        return _timeline(document.get("semanticSegments") or [], document.get("rawSignals") or [])
    if "timelineObjects" in document:
        return _semantic_history(document["timelineObjects"])
    locations = document.get("locations")
    if isinstance(locations, list) and any(_field(one, "latitudeE7") is not None for one in locations[:100]):
        return _records(locations)
    return None


def _records(locations: list[dict[str, Any]]) -> Table:
    names = ["latitudeE7", "longitudeE7", "timestamp", "timestampMs", "accuracy", "deviceTag"]
    found = pd.DataFrame(locations, columns=names)
    rows = _from_e7(found["latitudeE7"], found["longitudeE7"])
    rows["time"] = _instants(found["timestamp"].astype("str").fillna(found["timestampMs"].astype("str")))
    rows["accuracy"] = numbers(found["accuracy"])
    if found["deviceTag"].nunique() > 1:  # a tablet left at home must not interrupt the phone's log
        rows["id"] = found["deviceTag"]
    return Table(rows.dropna(axis=1, how="all"))


def _semantic_history(objects: list[dict[str, Any]]) -> Table:
    """Each activity is a trip. Its waypoints are left out: they are a route that Google guessed, untimed."""
    fixes: list[tuple[Any, ...]] = []
    segments = [one["activitySegment"] for one in objects if "activitySegment" in one]
    for number, segment in enumerate(segments, 1):
        duration, mode = segment.get("duration") or {}, _mode(segment.get("activityType"))
        for end in ("start", "end"):
            place = segment.get(f"{end}Location") or {}
            time = duration.get(f"{end}Timestamp") or duration.get(f"{end}TimestampMs")
            fixes.append((place.get("latitudeE7"), place.get("longitudeE7"), time, number, mode))
        fixes += [
            (one.get("latE7"), one.get("lngE7"), one.get("timestamp") or one.get("timestampMs"), number, mode)
            for one in _field(segment, "simplifiedRawPath", "points") or []
        ]
    found = pd.DataFrame(fixes, columns=["lat", "lon", "time", "trip_id", "mode"])
    rows = _from_e7(found["lat"], found["lon"])
    rows = rows.assign(
        time=_instants(found["time"]), trip_id=found["trip_id"], mode=found["mode"].astype("str")
    )
    return Table(rows, skipped=Counter({"visit": len(objects) - len(segments)}))


def _timeline(segments: list[dict[str, Any]], signals: list[dict[str, Any]]) -> Table:
    """The paths, which cover every day; or else the raw signals, which cover only the last weeks."""
    activities = pd.DataFrame(
        [
            (one.get("startTime"), one.get("endTime"), _mode(_field(one, "activity", "topCandidate", "type")))
            for one in segments
            if "activity" in one
        ],
        columns=["start", "end", "mode"],
    )
    rows = _paths(segments)
    if not len(rows):
        positions = [one["position"] for one in signals if "position" in one]
        found = pd.DataFrame(positions, columns=["LatLng", "timestamp", "accuracyMeters"])
        rows = _from_text(found["LatLng"]).assign(
            time=_seconds(found["timestamp"]), accuracy=found["accuracyMeters"]
        )
    activity = interval_holding(
        rows["time"].to_numpy(), _seconds(activities["start"]), _seconds(activities["end"])
    )
    rows["mode"] = activities["mode"].astype("str").array.take(activity, allow_fill=True)
    unseen = len(activities) - len(np.unique(activity[activity >= 0]))
    rows["time"] = pd.to_datetime(rows["time"], unit="s", utc=True)
    return Table(rows, skipped=Counter({"activity with no path": unseen}))


def _paths(segments: list[dict[str, Any]]) -> pd.DataFrame:
    points = [
        (
            one.get("point"),
            one.get("time") or segment.get("startTime"),
            one.get("durationMinutesOffsetFromStartTime"),
        )
        for segment in segments
        for one in segment.get("timelinePath") or []
    ]
    found = pd.DataFrame(points, columns=["point", "time", "minutes"])
    time = _seconds(found["time"]) + 60 * np.nan_to_num(numbers(found["minutes"]))
    # Times are cut to the minute, so different points that share one are spread over it, in order.
    rows = _from_text(found["point"]).assign(time=time).drop_duplicates()
    tied = rows.groupby("time", dropna=False)["time"]
    return rows.assign(time=rows["time"] + 60 * tied.cumcount() / tied.transform("size"))


def _from_e7(lat: pd.Series, lon: pd.Series) -> pd.DataFrame:
    """Some exports write a negative number as an unsigned one of 32 bits."""
    degrees = {"lat": numbers(lat), "lon": numbers(lon)}
    return pd.DataFrame({name: (e7 - 2**32 * (e7 >= 2**31)) / 1e7 for name, e7 in degrees.items()})


def _from_text(points: pd.Series) -> pd.DataFrame:
    """From "52.48°, 13.35°" or "geo:52.48,13.35"."""
    parts = points.astype("str").str.extract(r"(?P<lat>-?[\d.]+)[^\d,]*, *(?P<lon>-?[\d.]+)")
    return pd.DataFrame({name: numbers(parts[name]) for name in ("lat", "lon")})


def _seconds(times: pd.Series) -> np.ndarray:
    return parse_times(times.astype("str")).seconds


def _instants(times: pd.Series) -> pd.DatetimeIndex:
    return pd.to_datetime(_seconds(times), unit="s", utc=True)


def _mode(activity: str | None) -> str | None:
    name = (activity or "").upper().replace(" ", "_")
    return MODES.get(name, name.removeprefix("IN_"))


def _field(record: Any, *names: str) -> Any:
    for name in names:
        record = record.get(name) if isinstance(record, dict) else None
    return record
