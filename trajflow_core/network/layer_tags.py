"""The columns of a layer of lines, taken as OpenStreetMap's tags."""

import re

import pandas as pd

from ..runtime.groups import groups_of
from .tags import HIGHWAYS, RAILWAYS, READ_KEYS, WayTags, interpret

CLASS_COLUMNS = ("highway", "fclass", "class", "road_class", "type")
GRADE_COLUMNS = ("bridge", "tunnel")
NO_WAY = WayTags(0, 0, 0, 0)


def is_tag(column: str) -> bool:
    return column.lower().partition(":")[0] in (*READ_KEYS, *CLASS_COLUMNS, *GRADE_COLUMNS, "other_tags")


def has_osm_classes(columns: set[str]) -> bool:
    """Whether a file's classes are OpenStreetMap's, so that a line of no known class is a river or a wall."""
    return "highway" in columns or {"fclass", "osm_id"} <= columns


def tags_of(table: pd.DataFrame, from_osm: bool) -> pd.DataFrame:
    """The fields of WayTags for each row, and whether it is a bridge or a tunnel (`off_grade`).

    `from_osm` is `has_osm_classes` of all the file's layers.
    """
    text = table[[name for name in table.columns if is_tag(name)]].astype("str").fillna("").assign(blank="")
    kind, first = groups_of(*(text[name].to_numpy() for name in text))
    rows = [_cleaned(row) for row in text.iloc[first].to_dict("records")]
    tags = [interpret(_classified(row, from_osm, "highway" in table)) or NO_WAY for row in rows]
    off_grade = [
        any(row.get(name, "no") not in ("no", "n", "f", "false", "0") for name in GRADE_COLUMNS)
        for row in rows
    ]
    kinds = pd.DataFrame(tags, columns=list(WayTags._fields)).assign(off_grade=off_grade)
    return kinds.take(kind).set_axis(table.index)


def _cleaned(row: dict) -> dict[str, str]:
    """GDAL, and so QGIS, gathers the tags that have no column in `other_tags`."""
    tags = dict(re.findall(r'"([^"]*)"=>"([^"]*)"', row.pop("other_tags", "")))
    tags |= {key: value for key, value in row.items() if value.strip()}
    return {key: value.strip().lower().removesuffix(".0") for key, value in tags.items()}


def _classified(tags: dict[str, str], from_osm: bool, has_highway: bool) -> dict[str, str]:
    """In any other file, a line of no known class is a road, and two-way unless a column says otherwise."""
    columns = CLASS_COLUMNS[:2] if from_osm else CLASS_COLUMNS
    value = next((tags[name] for name in columns if name in tags), "")
    # OSMnx lists several, and Geofabrik has track_grade1 to track_grade5.
    words = re.findall(r"[a-z_]+", re.sub(r"(?<=\w) (?=\w)", "_", value).replace("_grade", ""))
    name = next(iter(words), "")
    if not name and ("railway" in tags or tags.get("route") == "ferry"):
        return tags
    if name in RAILWAYS or name == "railway":
        return tags | {"railway": name if name in RAILWAYS else "rail", "highway": ""}
    if name == "ferry":
        return tags | {"route": name, "highway": ""}
    known = name in HIGHWAYS or from_osm
    return ({} if has_highway else {"oneway": "no"}) | tags | {"highway": name if known else "road"}
