"""GPX, KML, GeoJSON and MF-JSON, whose lines may carry a time for each point."""

import io
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from ...errors import TrajFlowError
from ..metadata import KEY, XML_NAMESPACE, Metadata
from ..parsing.columns import NoFixesError
from ..parsing.table import Table
from .encoding import read_text


@dataclass
class Features:
    """Features of one kind, gathered into rows and vertices."""

    lines: bool = True
    properties: list[dict[str, Any]] = field(default_factory=list)
    pieces: list[tuple[int, int]] = field(default_factory=list)  # the row and the size of each
    points: list[Sequence[Any]] = field(default_factory=list)
    times: list[Any] = field(default_factory=list)

    def add(self, properties: dict[str, Any], *pieces: tuple[Sequence[Any], Sequence[Any] | None]) -> None:
        """A feature, whose pieces each have (x, y) points and perhaps their times."""
        for points, times in pieces:
            if times and len(times) != len(points):
                raise TrajFlowError(f"A line has {len(points):,} points but {len(times):,} times.")
            self.pieces.append((len(self.properties), len(points)))
            self.points += points
            self.times += times or [None] * len(points)
        self.properties.append(properties)

    def table(self, *others: "Features", **about: Any) -> Table:
        """These features, with a count of the others that were passed over."""
        if not self.points:
            raise NoFixesError("This holds no tracks or points.")
        row, sizes = np.array(self.pieces).T
        vertices = pd.DataFrame(self.points).reindex(columns=[0, 1]).set_axis(["x", "y"], axis=1)
        vertices["row"] = np.repeat(row, sizes)
        if self.lines:
            vertices["piece"] = np.repeat(np.arange(len(sizes)), sizes)
            if any(self.times):
                vertices["time"] = pd.Series(self.times)
        # Properties become text one by one, since a long id would not survive as a float.
        rows = pd.DataFrame(self.properties, dtype=object).map(str, na_action="ignore").astype("str")
        skipped = Counter(
            {"other features": sum(len(other.properties) for other in others if other is not self)}
        )
        return Table(rows, vertices, skipped=skipped, **about)


def read_gpx(path: Path, encoding: str | None = None) -> Table:
    tracks, waypoints, metadata = Features(), Features(lines=False), None
    for _, element in ElementTree.iterparse(io.StringIO(read_text(path, encoding))):
        prefix, brace, tag = element.tag.rpartition("}")
        space = prefix + brace
        if tag == "trk":
            own = {
                item.tag.rpartition("}")[2]: item.text for item in element.iterfind(f"*/{{{XML_NAMESPACE}}}*")
            }
            segments = [segment.findall(space + "trkpt") for segment in element.iterfind(space + "trkseg")]
            pieces = [
                (
                    [(fix.get("lon"), fix.get("lat")) for fix in fixes],
                    [fix.findtext(space + "time") for fix in fixes],
                )
                for fixes in segments
            ]
            tracks.add({"mode": element.findtext(space + "type")} | own, *pieces)
            element.clear()
        elif tag in ("wpt", "rtept"):
            waypoints.add(
                {"time": element.findtext(space + "time")}, ([(element.get("lon"), element.get("lat"))], None)
            )
        elif tag == KEY:
            metadata = Metadata.parse(element.text)
    return (tracks if tracks.points else waypoints).table(
        tracks,
        waypoints,
        metadata=metadata,
        assumed_zone="UTC",  # as GPX's schema says
    )


def read_kml(path: Path, encoding: str | None = None) -> Table:
    tracks, lines, points = Features(), Features(), Features(lines=False)
    for mark in ElementTree.fromstring(read_text(path, encoding)).iterfind(".//{*}Placemark"):
        data = {
            item.get("name", ""): item.findtext("{*}value")
            for item in mark.iterfind("{*}ExtendedData/{*}Data")
        }
        data |= {item.get("name", ""): item.text for item in mark.iterfind("{*}ExtendedData/*/{*}SimpleData")}
        stamps = {
            "time": "{*}TimeStamp/{*}when",
            "start": "{*}TimeSpan/{*}begin",
            "end": "{*}TimeSpan/{*}end",
        }
        data |= {name: text for name, where in stamps.items() if (text := mark.findtext(where))}
        if found := mark.findall(".//{*}Track"):
            pieces = [
                ([text.split() for text in _texts(track, "{*}coord")], _texts(track, "{*}when"))
                for track in found
            ]
            tracks.add(data, *pieces)
        elif texts := _texts(mark, ".//{*}LineString/{*}coordinates"):
            lines.add(data, *(([point.split(",") for point in text.split()], None) for text in texts))
        else:
            points.add(data, ([text.split(",") for text in _texts(mark, ".//{*}Point/{*}coordinates")], None))
    return (tracks if tracks.points else _lines_or_points(lines, points)).table(tracks, lines, points)


def read_features(document: Any) -> Table:
    """From parsed GeoJSON or MF-JSON, or a list of features."""
    features, document = _features_of(document)
    lines, points, others = Features(), Features(lines=False), Features()
    for feature in features:
        properties = properties_of(feature)
        geometry = feature.get("temporalGeometry") or feature.get("geometry") or {}
        shape, coordinates = str(geometry.get("type")).strip().lower(), geometry.get("coordinates") or []
        times = geometry.get("datetimes") or _take_times(properties)
        if shape in ("linestring", "movingpoint"):
            lines.add(properties, _timed(coordinates, times))
        elif shape == "multilinestring" and KEY in document:  # cut at the antimeridian, by added points
            inner = [point for piece in coordinates for point in piece[1:-1]]
            lines.add(properties, _timed([coordinates[0][0], *inner, coordinates[-1][-1]], times))
        elif shape == "multilinestring":
            lines.add(properties, *map(_timed, coordinates, times or [None] * len(coordinates)))
        elif shape == "point":
            points.add(_dotted(properties), ([coordinates], None))
        else:
            others.add(properties)
    about = {"crs": crs_of(document), "metadata": Metadata.parse(document.get(KEY))}
    return _lines_or_points(lines, points).table(lines, points, others, **about)


def load_features(path: Path, encoding: str | None = None) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The features of a GeoJSON file, and the whole document."""
    document = load_json(path, encoding)
    if isinstance(document, dict) and "type" in document and document.keys() & {"coordinates", "geometries"}:
        return [{"geometry": document}], document  # a geometry alone is GeoJSON too
    if not is_geojson(document):
        raise NoFixesError("This JSON is neither GeoJSON nor MF-JSON: it has no features.")
    return _features_of(document)


def load_json(path: Path, encoding: str | None = None) -> Any:
    try:
        return json.loads(read_text(path, encoding))
    except json.JSONDecodeError as error:
        raise TrajFlowError(f"This is not valid JSON at line {error.lineno}: {error.msg}.") from None


def is_geojson(document: Any) -> bool:
    """Whether it is a feature, a collection, or a list of either. Plain records may have a `geometry` too."""
    first = document[0] if isinstance(document, list) and document else document
    return isinstance(first, dict) and (
        isinstance(first.get("features"), list)
        or "temporalGeometry" in first
        or ("geometry" in first and ("properties" in first or first.get("type") == "Feature"))
    )


def _features_of(document: Any) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    if isinstance(document, list):
        return [feature for one in document for feature in one.get("features", [one])], document[0]
    return document.get("features", [document]), document


def properties_of(feature: dict[str, Any]) -> dict[str, Any]:
    return ({"id": feature["id"]} if "id" in feature else {}) | (feature.get("properties") or {})


def crs_of(document: dict[str, Any]) -> str | None:
    return (document.get("crs") or {}).get("properties", {}).get("name")


def _take_times(properties: dict[str, Any]) -> list[Any] | None:
    properties |= properties.pop("coordinateProperties", None) or {}
    for name in ("coordTimes", "times", "timestamps", "datetimes", "time"):
        if isinstance(properties.get(name), list):
            return properties.pop(name)
    return None


def _timed(points: list[Any], times: list[Any] | None) -> tuple[list[Any], list[Any] | None]:
    """kepler.gl keeps a point's time as its fourth number."""
    return points, times or [point[3] if len(point) > 3 else None for point in points]


def _lines_or_points(lines: Features, points: Features) -> Features:
    """Lines, unless they have no times and there are points."""
    spans = any({"end", "finished_at", "end_time"} & properties.keys() for properties in lines.properties)
    return lines if any(lines.times) or spans or not points.points else points


def _dotted(properties: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in properties.items():
        flat |= _dotted(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat


def _texts(element: ElementTree.Element, where: str) -> list[str]:
    return [item.text or "" for item in element.iterfind(where)]
