"""Refusing options that make no sense, and requests that a model cannot answer."""

from functools import partial

import numpy as np
import pandas as pd
import shapely

from ..data.requests import MAX_TRIPS, Requests
from ..errors import Option, TrajFlowError
from ..geo import earth
from .card import Card
from .demand.condition_sampler import ENDS, points_of
from .demand.zones import zone_centres
from .reach import Reach
from .recipe import SamplingOptions

MAX_METRES_OUTSIDE = 100_000  # metres outside a model's area
FAR_BEYOND = 2  # times the distance of the longest trips in the data
MAX_DURATION = 30 * 86400
MAX_MINUTES = 7 * 24 * 60
MAX_STEPS = 1000
MAX_GUIDANCE = 10
MAX_SEED = 2**63 - 1


def check_seed(seed: int) -> None:
    if not 0 <= seed <= MAX_SEED:
        raise TrajFlowError(
            f"The seed must be a whole number from 0 to {MAX_SEED}, not {seed}.", Option("seed")
        )


def check_training(minutes: float, seed: int, min_people: int) -> None:
    check_seed(seed)
    if not 0 < minutes <= MAX_MINUTES:
        raise TrajFlowError(
            f"The minutes must be above 0 and at most {MAX_MINUTES:,}, not {minutes}.", Option("minutes")
        )
    if min_people < 1:
        raise TrajFlowError(f"The fewest people must be at least 1, not {min_people}.", Option("min_people"))


def check_sampling(sampling: SamplingOptions) -> None:
    if sampling.steps is not None and not 1 <= sampling.steps <= MAX_STEPS:
        raise TrajFlowError(f"Steps must be from 1 to {MAX_STEPS}, not {sampling.steps}.", Option("steps"))
    if sampling.guidance is not None and not 0 <= sampling.guidance <= MAX_GUIDANCE:
        raise TrajFlowError(
            f"Guidance must be from 0 to {MAX_GUIDANCE}, not {sampling.guidance}.", Option("guidance")
        )
    if sampling.interval is not None and not 0.1 <= sampling.interval <= MAX_DURATION:
        raise TrajFlowError(
            f"The interval must be from 0.1 s to 30 days, not {sampling.interval} s.", Option("interval")
        )


def check_requests(requests: Requests, card: Card) -> None:
    table, refuse = requests.rows, partial(_refuse, requests)
    if not 1 <= len(requests) <= MAX_TRIPS:
        raise TrajFlowError(f"Ask for 1 to {MAX_TRIPS:,} trips at a time, not {len(requests):,}.")
    ids = table["trip_id"]
    refuse(ids.notna() & (ids.duplicated() | (requests.counts > 1)), "A trip id is used twice.")
    duration = table["duration"]
    refuse(
        duration.notna() & ~duration.between(1, MAX_DURATION), "A duration must be from 1 second to 30 days."
    )
    for end in ENDS:
        lat, lon, zone = table[f"{end}_lat"], table[f"{end}_lon"], table[f"{end}_zone"]
        refuse(
            zone.notna() & ~zone.isin(list(requests.zones)), f"The {end} zone is not among the zones given."
        )
        on_earth = lat.between(-90, 90) & lon.between(-180, 180)
        refuse(
            (lat.notna() | lon.notna()) & ~on_earth,
            f"The {end} needs a latitude within ±90, then a longitude within ±180.",
        )
    origin, destination = (_places_of(requests, end) for end in ENDS)
    refuse(np.isnan(origin) != np.isnan(destination), "Give both an origin and a destination, or neither.")
    refuse(
        np.isnan(origin) & card.research,
        f"The recipe {card.recipe} takes requests only: give each trip an origin and a destination.",
    )
    if requests.real:
        return
    mode = table["mode"].str.upper()
    unknown = mode.notna() & ~mode.isin(card.modes)
    refuse(
        unknown,
        f"Unknown mode {', '.join(mode[unknown].unique()[:5])}. This model has {', '.join(card.modes)}.",
    )
    south, west, north, east = card.bounds
    for end, points in zip(ENDS, (origin, destination), strict=True):
        refuse(
            _distance_outside(points, card.bounds) > MAX_METRES_OUTSIDE,
            f"The {end} is over {MAX_METRES_OUTSIDE // 1000} km outside this model's area, which covers "
            f"latitudes {south:.2f} to {north:.2f} and longitudes {west:.2f} to {east:.2f}.",
        )


def check_possible(requests: Requests, modes: list[str], reach: Reach) -> None:
    """Refuse checked requests that their mode cannot meet, or with none given, that no mode can."""
    if requests.real:  # they happened, whatever faults their GPS had
        return
    table, asked = requests.rows, _modes_asked(requests, modes)
    metres, seconds = _least_metres(requests), table["duration"].to_numpy()
    able = asked & reach.in_time(metres, seconds)
    if (hurried := ~able.any(axis=1)).any():
        row = hurried.argmax()
        mode = np.argmax(asked[row] * reach.speed_limit)
        _refuse(
            requests,
            hurried,
            f"{metres[row] / 1000:,.1f} km in {seconds[row] / 60:,.1f} minutes is "
            f"{3.6 * metres[row] / seconds[row]:,.0f} km/h, and {modes[mode]} averages at most "
            f"{3.6 * reach.speed_limit[mode]:,.0f} km/h. Allow more time, or leave the duration out.",
        )
    placed = ~np.isnan(metres)
    if not placed.any():
        return
    ends = [_places_of(requests, end)[placed] for end in ENDS]
    for end, points in zip(ENDS, ends, strict=True):
        # A zone may be mostly water. Its ends are drawn where the model has seen some.
        able[placed] &= ~reach.afloat(points) | table[f"{end}_zone"].notna().to_numpy()[placed, None]
        problem = f"The {end} is out at sea, where this model knows no way for {{}}."
        _refuse_modes(requests, ~able.any(axis=1), problem)
    able[placed] &= reach.overland(*ends)
    problem = (
        "The sea lies between the origin and the destination, and this model knows no way across for {}."
    )
    _refuse_modes(requests, ~able.any(axis=1), problem)


def beyond_the_data(requests: Requests, modes: list[str], reach: Reach) -> str:
    """A warning if some possible requests are far longer or faster than their mode's trips were."""
    metres = _least_metres(requests)
    if requests.real or np.isnan(metres).all():
        return ""
    asked, speed, said = _modes_asked(requests, modes), metres / requests.rows["duration"].to_numpy(), []
    for needed, seen, margin, comparison in (
        (
            metres / 1000,
            reach.longest / 1000,
            FAR_BEYOND,
            "up to {:,.1f} km, where {} went at most {:,.1f} km",
        ),
        (3.6 * speed, 3.6 * reach.top_speed, 1, "up to {:,.0f} km/h, where {} reached {:,.0f} km/h"),
    ):
        mode = np.argmax(asked * np.nan_to_num(seen), axis=1)
        if (beyond := needed > margin * seen[mode]).any():
            row, count = np.nanargmax(needed / seen[mode]), np.diff(requests.offsets)[beyond].sum()
            worst = comparison.format(needed[row], modes[mode[row]], seen[mode[row]])
            said.append(
                f"{count:,} of these trips {'are' if count > 1 else 'is'} far beyond the data: {worst}."
            )
    return " ".join([*said, "Their routes and speeds are guesses."]) if said else ""


def _refuse(requests: Requests, wrong: np.ndarray | pd.Series, problem: str) -> None:
    if wrong.any():
        rows = requests.rows["row"][wrong].dropna().unique()
        listed = ", ".join(map(str, rows[:10])) + (f" and {len(rows) - 10:,} more" if len(rows) > 10 else "")
        raise TrajFlowError(f"Row{'s' * (len(rows) > 1)} {listed}: {problem}" if len(rows) else problem)


def _refuse_modes(requests: Requests, wrong: np.ndarray, problem: str) -> None:
    """The `problem` has a place for the modes of the wrong requests."""
    modes = requests.rows["mode"][wrong].str.upper().fillna("any of its modes").unique()
    _refuse(requests, wrong, problem.format(" or ".join(modes)))


def _modes_asked(requests: Requests, modes: list[str]) -> np.ndarray:
    """A (rows, modes) mask: each request's mode, or all where it names none."""
    mode = pd.Index(modes).get_indexer(pd.Index(requests.rows["mode"].str.upper()))[:, None]
    return (mode == np.arange(len(modes))) | (mode < 0)


def _least_metres(requests: Requests) -> np.ndarray:
    """Between each request's ends, wherever in their zones they fall; NaN if it has none."""
    origin, destination = (earth.from_plane(_places_of(requests, end)) for end in ENDS)
    west, south, east, north = shapely.bounds(list(requests.zones.values())).reshape(-1, 4).T
    across = np.append(earth.distance(south, west, north, east), 0)  # and nothing for a point
    zones = (
        pd.Index(list(requests.zones)).get_indexer(pd.Index(requests.rows[f"{end}_zone"])) for end in ENDS
    )
    return np.maximum(earth.distance(*origin, *destination) - sum(across[zone] for zone in zones), 0)


def _places_of(requests: Requests, end: str) -> np.ndarray:
    """Each request's origin or destination in the plane: its point, a point of its zone, or NaN."""
    points, zones = points_of(requests.rows, end), requests.rows[f"{end}_zone"]
    if (zoned := zones.notna().to_numpy()).any():
        points[zoned] = zone_centres(zones[zoned], requests.zones)
    return points


def _distance_outside(points: np.ndarray, bounds: list[float]) -> np.ndarray:
    south, west, north, east = bounds
    lat, lon = earth.from_plane(points)
    half = (east - west) % 360 / 2
    from_middle = (lon - west - half + 180) % 360 - 180
    return earth.distance(lat, from_middle, lat.clip(south, north), from_middle.clip(-half, half))
