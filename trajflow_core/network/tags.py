"""What OpenStreetMap's tags say of a way: its class, its speed limit, and who may go which way on it.

See wiki.openstreetmap.org: Key:access, Key:oneway, and "OSM tags for routing/Access restrictions".
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .profiles import BUS, CYCLING, NONE, RAIL, ROAD, WALKING

FOOT, BIKE, MOTOR = 1 << WALKING, 1 << CYCLING, 1 << ROAD | 1 << BUS
ANYONE = FOOT | BIKE | MOTOR
READ_KEYS = {"highway", "railway", "route", "area", "junction", "motorroad", "cycleway", "maxspeed", "oneway"}
READ_KEYS |= {"access", "foot", "bicycle", "vehicle", "motorcar", "motor_vehicle", "bus", "psv"}


class RoadClass(NamedTuple):
    profiles: int  # a bit for each that may use it, unless its tags say otherwise
    kmh: float  # of a vehicle, where no limit is given
    reach: float  # metres from both ends of a drive, at which it costs double


# Stored networks and models refer to these by position, so add only at the end.
CLASSES = {
    "motorway": RoadClass(MOTOR, 90, np.inf),
    "trunk": RoadClass(ANYONE, 70, np.inf),
    "primary": RoadClass(ANYONE, 50, 60_000),
    "secondary": RoadClass(ANYONE, 45, 30_000),
    "tertiary": RoadClass(ANYONE, 40, 15_000),
    "ramp": RoadClass(MOTOR, 50, np.inf),
    "road": RoadClass(ANYONE, 35, 15_000),  # of no known class
    "residential": RoadClass(ANYONE, 25, 5000),
    "service": RoadClass(ANYONE, 15, 2000),
    "busway": RoadClass(1 << BUS, 40, np.inf),
    "cycleway": RoadClass(FOOT | BIKE, 15, 2000),
    "path": RoadClass(FOOT | BIKE, 15, 2000),
    "footway": RoadClass(FOOT, 10, 2000),
    "rail": RoadClass(1 << RAIL, 80, np.inf),
    "subway": RoadClass(1 << RAIL, 50, np.inf),
    "tram": RoadClass(1 << RAIL, 25, np.inf),
    "ferry": RoadClass(FOOT | BIKE, 15, np.inf),
}
CLASS_NAMES = list(CLASSES)
MAIN_CLASSES = {"motorway", "trunk", "primary", "secondary", "ramp", "rail", "ferry"}  # that detours may need

HIGHWAYS = {
    **{name: name for name in CLASS_NAMES[: CLASS_NAMES.index("rail")]},
    **{f"{name}_link": name for name in ("primary", "secondary", "tertiary")},
    **dict.fromkeys(["motorway_link", "trunk_link"], "ramp"),
    **dict.fromkeys(["unclassified", "other", "unknown"], "road"),
    **dict.fromkeys(["living_street", "track"], "service"),
    **dict.fromkeys(["bridleway", "trail"], "path"),
    **dict.fromkeys(["pedestrian", "steps", "corridor", "platform", "crossing", "elevator"], "footway"),
    "bus_guideway": "busway",
}
RAILWAYS = {
    **dict.fromkeys(["rail", "narrow_gauge"], "rail"),
    **dict.fromkeys(["subway", "light_rail", "monorail"], "subway"),
    **dict.fromkeys(["tram", "funicular"], "tram"),
}
# Each profile's access keys, the most specific first.
ACCESS_KEYS = {
    WALKING: ("foot", "access"),
    CYCLING: ("bicycle", "vehicle", "access"),
    ROAD: ("motorcar", "motor_vehicle", "vehicle", "access"),
    BUS: ("bus", "psv", "motor_vehicle", "vehicle", "access"),
    RAIL: (),
}
ALLOWED = {"yes", "designated", "permissive", "destination", "customers", "official", "dismount"}
FORBIDDEN = {"no", "private", "agricultural", "forestry", "delivery", "emergency", "military", "use_sidepath"}
# Besides OpenStreetMap's values, those of Geofabrik's and Esri's shapefiles.
ONE_WAY = {
    **dict.fromkeys(["yes", "y", "true", "1", "f", "ft"], 1),
    **dict.fromkeys(["-1", "reverse", "t", "tf"], -1),
    **dict.fromkeys(["no", "n", "false", "0", "b"], 0),
}


class WayTags(NamedTuple):
    road_class: int  # a position in CLASSES
    forward: int  # a bit for each profile that may go in the direction of the way's nodes
    backward: int
    limit: int  # km/h, or 0 where none is given


def interpret(tags: Mapping[str, str]) -> WayTags | None:
    """None for a way that no one travels, such as one being built."""
    street, railway = HIGHWAYS.get(tags.get("highway", "")), RAILWAYS.get(tags.get("railway", ""))
    name = street or railway or ("ferry" if tags.get("route") == "ferry" else None)
    if name is None:
        return None
    usual = CLASSES[name].profiles | bool(railway) << RAIL  # a tram may share a street's way
    if tags.get("motorroad") == "yes":
        usual &= ~(FOOT | BIKE)
    forward, backward = (
        sum(_may_go(tags, profile, bool(usual >> profile & 1), side) << profile for profile in range(NONE))
        for side in (1, -1)
    )
    if tags.get("area") == "yes":  # a square's outline: good to walk round, but no road
        forward, backward = forward & FOOT, backward & FOOT
    return WayTags(CLASS_NAMES.index(name), forward, backward, _limit(tags)) if forward | backward else None


def _may_go(tags: Mapping[str, str], profile: int, usual: bool, side: int) -> bool:
    keys, suffix = ACCESS_KEYS[profile], ":forward" if side > 0 else ":backward"
    allowed = usual
    for key in keys:
        if (value := tags.get(key + suffix)) in ALLOWED | FORBIDDEN:
            return value in ALLOWED
        if (value := tags.get(key)) in ALLOWED | FORBIDDEN:
            # A general permission opens no footway to cars, and no railway to anyone.
            allowed = value in ALLOWED and (usual or key not in ("access", "vehicle"))
            break
    return allowed and _one_way(tags, profile) != -side


def _one_way(tags: Mapping[str, str], profile: int) -> int:
    """1 if the profile may go only forward, -1 if only backward, and else 0."""
    own = [f"oneway:{key}" for key in ACCESS_KEYS[profile][:-1]]
    for key in own if profile == WALKING else [*own, "oneway"]:
        if key == "oneway" and profile == CYCLING and _has_contraflow_lane(tags):
            return 0
        if (value := tags.get(key, "").lower()) in ONE_WAY:
            return ONE_WAY[value]
    implied = tags.get("junction") in ("roundabout", "circular") or tags.get("highway") == "motorway"
    return int(implied and profile != WALKING)


def _has_contraflow_lane(tags: Mapping[str, str]) -> bool:
    return any(
        tags.get(key, "").startswith("opposite") or tags.get(f"{key}:oneway") in ("-1", "no")
        for key in ("cycleway", "cycleway:left", "cycleway:right")
    )


def _limit(tags: Mapping[str, str]) -> int:
    found = re.match(r"(\d{1,3})(?:\.\d+)? ?(mph)?", tags.get("maxspeed", ""))
    return round(int(found[1]) * (1.609 if found[2] else 1)) if found else 0


def restricted_profiles(tags: Mapping[str, str]) -> dict[bool, int]:
    """The profiles that a turn restriction binds, by whether it names the only turn or a banned one."""
    exempt, bound = set(tags.get("except", "").replace(" ", "").split(";")), {True: 0, False: 0}
    for profile in (CYCLING, ROAD, BUS):
        keys = ACCESS_KEYS[profile][:-1]
        values = (tags.get(key, "") for key in (*(f"restriction:{key}" for key in keys), "restriction"))
        value = next(filter(None, values), "")
        if value.startswith(("no_", "only_")) and not exempt & set(keys):
            bound[value.startswith("only_")] |= 1 << profile
    return bound
