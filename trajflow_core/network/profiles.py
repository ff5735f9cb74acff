"""Routing profiles: which ways a mode may use. The user's own mode names map to them."""

import re
from collections.abc import Mapping

import numpy as np

from ..errors import Option, TrajFlowError

PROFILES = ("walking", "cycling", "road", "bus", "rail", "none")  # "none" is for flights and boats
WALKING, CYCLING, ROAD, BUS, RAIL, NONE = range(len(PROFILES))

STANDARD_NAMES = dict(zip(PROFILES, ("WALK", "BIKE", "CAR", "BUS", "TRAIN", "UNKNOWN"), strict=True))

# The first that matches wins, so a motorbike is not a bike.
NAMES = {
    "bus": r"bus(es)?\b|coach|shuttle|バス|公交",
    "road": r"motor|moped|\bcars?\b|taxi|\bcab\b|truck|lorry|\bvan\b|driv|\bauto|vehicle"
    r"|自動車|バイク|タクシー|汽车",
    "rail": r"train\b|rail|subway|metro|tram|underground|shinkansen|[su].?bahn|\bzug\b"
    r"|鉄道|電車|地下鉄|新幹線|地铁|火车",
    "cycling": r"bike|biking|cycl|v[eé]lo|fahrrad|自転車|自行车",
    "walking": r"walk|foot|\brun|\bjog|\bhik|pedestrian|marche|徒歩|步行",
    "none": r"plane|flight|\bfly|\bair\b|boat|ship|ferry|飛行機|航空|船",
}
# For other names: the most m/s that the faster of a mode's trips average.
FASTEST = {"walking": 2.5, "cycling": 5.5, "road": 45.0}


def named_profile(mode: str) -> str | None:
    words = re.sub(r"[\W_]+", " ", mode.lower())
    return next((profile for profile, pattern in NAMES.items() if re.search(pattern, words)), None)


def standard_name(mode: str) -> str:
    """What a protected model calls a mode whose own name too few people use."""
    return STANDARD_NAMES[named_profile(mode) or "none"]


def profile_of(mode: str, speed: float) -> str:
    """By the mode's name, or else by the mean m/s of its faster trips."""
    by_speed = (profile for profile, fastest in FASTEST.items() if speed <= fastest)
    return named_profile(mode) or next(by_speed, "none")


def profiles_of_modes(mode: np.ndarray, speed: np.ndarray, given: Mapping[str, str]) -> dict[str, int]:
    """Each mode's profile, from each trip's mode and mean m/s, and the user's corrections."""
    modes, given = sorted(set(mode)), checked_profiles(given)
    if unknown := given.keys() - set(modes):
        raise TrajFlowError(
            f"There is no mode {min(unknown)!r} to give a profile. The modes are {', '.join(modes)}.",
            Option("profiles"),
        )
    return {
        name: PROFILES.index(given.get(name) or profile_of(name, np.quantile(speed[mode == name], 0.85)))
        for name in modes
    }


def checked_profiles(given: Mapping[str, str]) -> dict[str, str]:
    """The user's corrections, spelled as modes and profiles are."""
    profiles = {mode.strip().upper(): str(profile).strip().lower() for mode, profile in given.items()}
    if unknown := set(profiles.values()) - set(PROFILES):
        raise TrajFlowError(
            f"Unknown profile {min(unknown)!r}. Choose one of: {', '.join(PROFILES)}.", Option("profiles")
        )
    return profiles
