"""Refusing options that make no sense, and requests that a model cannot answer."""

import numpy as np
import pandas as pd

from ..data.requests import MAX_TRIPS, Requests
from ..errors import Option, TrajFlowError
from ..geo import earth
from .card import Card
from .demand.condition_sampler import ENDS, points_of
from .demand.zones import zone_centres
from .recipe import SamplingOptions

MAX_METRES_OUTSIDE = 100_000  # metres outside a model's area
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
    if not 1 <= sampling.steps <= MAX_STEPS:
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
    table = requests.rows

    def refuse(wrong: np.ndarray | pd.Series, problem: str) -> None:
        if wrong.any():
            rows = table["row"][wrong].dropna().unique()
            listed = ", ".join(map(str, rows[:10])) + (
                f" and {len(rows) - 10:,} more" if len(rows) > 10 else ""
            )
            raise TrajFlowError(f"Row{'s' * (len(rows) > 1)} {listed}: {problem}" if len(rows) else problem)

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
