"""Finding columns by their usual names."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

import pandas as pd

from ...errors import Option, TrajFlowError

PEOPLE = (
    "userid uid user personid person perno personno personnumber participantid participant respondentid "
    "respondent respid subjectid subject volunteerid volunteer individuallocalidentifier driverid "
    "ユーザーid ユーザid 利用者id 個人id 回答者id 被験者id 用户id"
)
DEVICES = (  # each stands for a person where none is named
    "taxiid cabid vehicleid deviceid maid adid advertisingid advertiserid idfa aaid gaid caid dailyid imei "
    "vin plate licenseplate device tracker trackerid mmsi 端末id 車両id 车牌号 车牌 车辆id identifier"
)
# Each role's names, best first, as `plain` spells them. A name only proposes a column: its values decide.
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
    "year": "year yr yyyy 年",
    "month": "month mon 月",
    "day": "day dayofmonth 日",
    "hour": "hour hours hr hh 時 时",
    "minute": "minute minutes min 分",
    "second": "second seconds sec ss 秒",
    "zone": "timezone tz tzname timezonename timezoneid tzid utcoffset utcofst gmtoffset tzoffset "
    "timezoneoffset utcoffsetminutes utcoffsetseconds utcoffsethours タイムゾーン 时区",
    "times": "times coordtimes timestamps datetimes",
    "start": "startedat starttime start startt begin starttimestamp departuretime 出発日時 開始日時",
    "end": "finishedat endtime end endt endedat endtimestamp arrivaltime 到着日時 終了日時",
    "duration": "duration durations durationsec durationsecs durationseconds durationms durationmin "
    "durationminutes tripduration traveltime",
    "trip_id": "triplegid tripid trajectoryid trajid trjid segmentid trackid tid trip tripno orderid rideid "
    "journeyid トリップid トリップ番号 订单号",
    "user_id": f"{PEOPLE} {DEVICES}",
    "household": "householdid household hhid hhno sampno 世帯id 世帯番号",
    "mode": "mode transmode2 transportmode transportationmode travelmode transmode drivingmode "
    "移動手段 交通手段",
    "state": "transmode1",
    "accuracy": "horizontalaccuracy accuracy hacc horacc acc eph 精度 水平精度",
    "hdop": "hdop",
    "valid": "valid isvalid validity gpsvalid fixvalid validfix positionvalid visible fix fixtype fixquality",
    "invalid": "missingdata invalid isinvalid outlier isoutlier manuallymarkedoutlier ismock",
    "id": "id",
    "north_south": "ns",
    "east_west": "ew",
    "on_atlas": "onatlas",
}
# Patterns for the names of columns that may hold shapes, and times.
ROUTE = r"route|path|polyline|shape|traj|track|coord|points|position|location"
TIME = r"time(?!zone)|date|stamp|tst$|(?<![a-z])(at|ts|dt)$|日時|時刻|时间|zeit|fecha|hora"
NOT_A_FIX = r"home|work|orig|dest|start|end|pick|drop|min|max|cent|stop|station"  # as in home_lat


class NoFixesError(TrajFlowError):
    """A file that holds something other than GPS fixes."""


@lru_cache(4096)
def plain(name: object) -> str:
    """A name without its case, punctuation or bracketed unit."""
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", unicodedata.normalize("NFKC", str(name)).lower())


def find(
    names: Sequence[str], roles: Mapping[str, str], chosen: Mapping[str, str | int] | None = None
) -> dict[str, str]:
    """The column for each role that has one. The user's choices come first."""
    chosen = chosen or {}
    for role in chosen.keys() - roles.keys():
        raise TrajFlowError(f"No column has the role {role!r}. The roles are: {', '.join(roles)}.")
    found = {role: _chosen(names, role, str(name)) for role, name in chosen.items() if name != ""}
    free = _by_plain_name([name for name in names if name not in found.values()])
    for role, usual in roles.items():
        if role not in chosen and (matches := [free[name] for name in usual.split() if name in free]):
            found[role] = matches[0]
    return found


def find_all(names: Sequence[str], usual: str) -> list[str]:
    """Every column that has one of the usual names, the best first."""
    known = _by_plain_name(names)
    return list(dict.fromkeys(known[name] for name in usual.split() if name in known))


def matching(names: Sequence[str], pattern: str) -> list[str]:
    return [name for name in names if re.search(pattern, str(name).lower())]


def position_pair(names: Sequence[str]) -> dict[str, str]:
    """The only two columns that differ just by lat and lon, such as device_lat and device_lon."""
    known = {plain(name): name for name in names if not re.search(NOT_A_FIX, plain(name))}
    pairs = [
        {"lat": name, "lon": known[twin]}
        for spelled, name in known.items()
        for lon in ("longitude", "lon", "lng", "long")
        if "lat" in spelled and (twin := re.sub("lat(itude)?(?!.*lat)", lon, spelled)) in known
    ]
    return pairs[0] if len(pairs) == 1 else {}


def is_fix_header(names: Sequence[str], chosen: Mapping[str, str | int]) -> bool:
    named = {role: plain(name) for role, name in chosen.items() if plain(name) and not str(name).isdigit()}
    found = find(names, FIX_ROLES | named)
    has_lines = "geometry" in found or ("start" in found and matching(names, ROUTE))
    return bool({"lat", "lon"} <= found.keys() or position_pair(names) or (has_lines and len(names) > 1))


def _by_plain_name(names: Sequence[str]) -> dict[str, str]:
    """A nested column such as position.latitude also goes by the end of its name."""
    ends = {
        plain(str(name).split(".", depth)[-1]): name
        for name in reversed(names)
        for depth in range(1, str(name).count(".") + 1)
    }
    ends.pop("id", None)  # that of a nested object is not the row's
    return ends | {plain(name): name for name in reversed(names)}


def guess(rows: pd.DataFrame, found: Mapping[str, str]) -> dict[str, str]:
    """Roles that the values of a file with no header give away, where only one column fits."""
    sample = rows.drop(columns=list(set(found.values())))

    def fitting(pattern: str) -> list[str]:
        return [
            name for name in sample.columns if sample[name].str.strip().str.fullmatch(pattern).mean() > 0.8
        ]

    date, clock = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}", r"\d\d?:\d\d.*"
    fits = {"date": fitting(date), "time": fitting(rf"({date}.)?{clock}|1\d{{9}}(\d{{3}}|\.\d+)?")}
    fits["geometry"] = fitting(r"(?i)(POINT|LINESTRING) ?\(.*")
    guessed = {role: names[0] for role, names in fits.items() if len(names) == 1}
    if len(degrees := fitting(r"-?\d{1,3}[.,]\d{3,}")) == 2:
        beyond = [sample[name].str.match(r"\s*-?(9\d|1\d\d)[.,]").mean() > 0.5 for name in degrees]
        guessed["lat"], guessed["lon"] = degrees[::-1] if beyond[0] else degrees
    return guessed | dict(found)


def column_named(names: Sequence[str], wanted: str) -> str | None:
    """The column that a user means by a name, or by a number from 1."""
    if wanted in names:
        return wanted
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    return _by_plain_name(names).get(plain(wanted))


def _chosen(names: Sequence[str], role: str, wanted: str) -> str:
    if (name := column_named(names, wanted)) is None:
        raise NoFixesError(
            f"{wanted!r} names no column. The columns are: {listed(names)}.",
            Option("columns", {role: "NAME"}),
        )
    return name


def listed(names: Sequence[object], most: int = 20) -> str:
    shown = ", ".join(str(name)[:40] for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")
