"""Finding columns by their usual names."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

import pandas as pd

from ...errors import TrajFlowError

# Each role's names, best first, as `plain` spells them.
FIX_ROLES = {
    "lat": "lat latitude 緯度 纬度 locationlat latitudens gpslat gpslatitude latdeg positionlat breitengrad "
    "latitud y northing",
    "lon": "lon lng long longitude 経度 经度 locationlong longitudeew gpslon gpslng gpslongitude londeg "
    "positionlong längengrad longitud x easting",
    "geometry": "geometry geom wkt thegeom wkbgeometry polyline",
    "time": "datetime timestamp time trackedat 日時 測位日時 取得日時 記録日時 タイムスタンプ 時刻 时间 "
    "recordedat basedatetime timestampms unixtime epoch utctime timeutc datetimeutc timestamputc utc "
    "gpstime localtime zeit uhrzeit 時間 ts t",
    "date": "date 日付 年月日 日期 utcdate dateutc localdate datum",
    "times": "times coordtimes timestamps datetimes",
    "start": "startedat starttime start startt begin 出発日時 開始日時",
    "end": "finishedat endtime end endt endedat 到着日時 終了日時",
    "trip_id": "triplegid tripid trajectoryid trajid segmentid trackid tid trip tripno orderid "
    "トリップid トリップ番号",
    "user_id": "userid uid user personid person participantid participant respondentid respondent respid "
    "subjectid subject volunteerid volunteer individuallocalidentifier driverid taxiid "
    "cabid vehicleid deviceid device tracker mmsi ユーザーid ユーザid 利用者id 個人id "
    "回答者id 被験者id 端末id 車両id",
    "mode": "mode transmode2 transportmode transportationmode travelmode transmode 移動手段 交通手段",
    "state": "transmode1",
    "id": "id",
    "north_south": "ns",
    "east_west": "ew",
    "on_atlas": "onatlas",
}


class NoFixesError(TrajFlowError):
    """A file that holds something other than GPS fixes."""


def plain(name: object) -> str:
    """A name without its case, punctuation or bracketed unit."""
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", unicodedata.normalize("NFKC", str(name)).lower())


def find(
    names: Sequence[str], roles: Mapping[str, str], chosen: Mapping[str, str | int] | None = None
) -> dict[str, str]:
    """The column for each role that has one. The user's choices come first."""
    chosen = chosen or {}
    found = {role: _named(names, role, str(name), roles) for role, name in chosen.items() if name != ""}
    free = {plain(name): name for name in reversed(names) if name not in found.values()}
    for role, usual in roles.items():
        if role not in chosen and (matches := [free[name] for name in usual.split() if name in free]):
            found[role] = matches[0]
    return found


def is_fix_header(names: Sequence[str], chosen: Mapping[str, str | int]) -> bool:
    named = {role: plain(name) for role, name in chosen.items() if plain(name) and not str(name).isdigit()}
    found = find(names, FIX_ROLES | named)
    return {"lat", "lon"} <= found.keys() or ("geometry" in found and len(names) > 1)


def guess(rows: pd.DataFrame, found: Mapping[str, str]) -> dict[str, str]:
    """Roles that the values of a file with no header give away, where only one column fits."""
    sample = rows.drop(columns=list(set(found.values())))

    def fitting(pattern: str) -> list[str]:
        return [
            name for name in sample.columns if sample[name].str.strip().str.fullmatch(pattern).mean() > 0.8
        ]

    date, clock = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}", r"\d\d?:\d\d.*"
    fits = {"date": fitting(date), "time": fitting(rf"({date}.)?{clock}|1\d{{9}}(\d{{3}}|\.\d+)?")}
    guessed = {role: names[0] for role, names in fits.items() if len(names) == 1}
    if len(degrees := fitting(r"-?\d{1,3}[.,]\d{3,}")) == 2:
        beyond = [sample[name].str.match(r"\s*-?(9\d|1\d\d)[.,]").mean() > 0.5 for name in degrees]
        guessed["lat"], guessed["lon"] = degrees[::-1] if beyond[0] else degrees
    return guessed | dict(found)


def _named(names: Sequence[str], role: str, wanted: str, roles: Mapping[str, str]) -> str:
    if role not in roles:
        raise TrajFlowError(f"--column knows no role {role!r}. The roles are: {', '.join(roles)}.")
    if wanted in names:
        return wanted
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    if alike := [name for name in names if plain(name) == plain(wanted)]:
        return alike[0]
    raise NoFixesError(f"--column {role}={wanted} names no column. The columns are: {listed(names)}.")


def listed(names: Sequence[object], most: int = 20) -> str:
    shown = ", ".join(str(name)[:40] for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")
