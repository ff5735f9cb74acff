"""Drawing whatever a request leaves out: its ends, mode and departure."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from ...data.clock import Clock
from ...data.requests import Requests, check_dates
from ...errors import TrajFlowError
from ...geo import earth
from ..conditions import Conditions, hour_of
from .demand import BANDS, SHORTEST_DISTANCE, Demand, band_of
from .endpoints import EndpointDistribution
from .zones import ZoneEnds

if TYPE_CHECKING:
    from ..reach import Reach

ENDS = ("origin", "destination")


class Completed(NamedTuple):
    """Requests with nothing left out but, perhaps, their durations."""

    conditions: Conditions
    depart: np.ndarray  # seconds since 1970 UTC


class ConditionSampler:
    """Completes some requests a batch at a time. What the batches share is worked out once, if needed."""

    def __init__(
        self,
        requests: Requests,
        demand: Demand,
        endpoints: Callable[[], EndpointDistribution],
        days: pd.DatetimeIndex,
        timezone: str,
        hours_by_origin: bool = False,
        reach: "Reach | None" = None,
    ) -> None:
        """`days` have no time zone. With a `reach`, only ends and modes that are possible are drawn."""
        check_dates(days)
        self.requests, self.demand, self.endpoints = requests, demand, endpoints
        self.days, self.clock = days, Clock(timezone, hours_by_origin)
        self.reach = None if requests.real else reach
        self.weekends = (days.day_of_week >= 5).astype(int)
        # A kind of day that the data lacks is used only if no other is asked for.
        per_day = demand.per_day + 1e-9 * demand.per_day[:, ::-1].astype(float)
        self.odds = per_day * np.bincount(self.weekends, minlength=2)
        self.day_odds, self.pair_modes = self.odds.sum(axis=0), demand.mode
        self._pairs_by = cache(self._pairs_of)

    def sample(self, table: pd.DataFrame, mode: np.ndarray, random: np.random.Generator) -> Completed:
        """`table` has a row for each trip, and `mode` its position among the model's modes, or -1."""
        demand, mode = self.demand, mode.copy()
        ends = np.stack([points_of(table, end) for end in ENDS], axis=1)
        weekend = _draw_columns(np.broadcast_to(self.day_odds, (len(table), 2)), random)

        placed = ~np.isnan(ends[:, 0]) | table["origin_zone"].notna().to_numpy()
        duration = table["duration"].to_numpy()
        # Rounded down to a power of two, so that many requests share each table of chances.
        allowed = np.where(np.isnan(duration), np.inf, 2 ** np.floor(np.log2(duration)))
        for wanted, seconds in np.unique(np.c_[mode, allowed][~placed], axis=0):
            rows = np.flatnonzero(~placed & (mode == wanted) & (allowed == seconds))
            pairs, cumulative = self._pairs_by(wanted, seconds)
            drawn, weekend[rows] = np.divmod(
                np.searchsorted(cumulative, random.random(len(rows)), "right"), 2
            )
            pair = pairs[drawn]
            cells = demand.origin_keys[pair], demand.destination_keys[pair]
            ends[rows] = self.endpoints().pairs(*cells, SHORTEST_DISTANCE * 2.0 ** demand.band[pair], random)
            mode[rows] = self.pair_modes[pair]

        def draw_zone_ends(rows: np.ndarray, modes: np.ndarray) -> None:
            for side, end in enumerate(ENDS):
                zones = table[f"{end}_zone"]
                if (zoned := rows & zones.notna().to_numpy()).any():
                    ends[zoned, side] = self._zone_ends.draw(zones[zoned], 2 * modes[zoned] + side, random)

        if (open_mode := mode < 0).any():
            draw_zone_ends(open_mode, 0 * mode)  # provisional, for the distance that decides the mode
            distance = np.abs(earth.wrapped(np.diff(ends[open_mode])[:, 0]))
            odds = self._mode_odds[band_of(distance)]
            if self.reach:
                possible = self.reach.possible(ends[open_mode, 0], ends[open_mode, 1], duration[open_mode])[
                    :, : odds.shape[1]
                ]
                odds = odds * (possible | ~possible.any(axis=1, keepdims=True))
            mode[open_mode] = _draw_columns(odds, random)
        draw_zone_ends(placed, mode)

        depart, (lat, lon) = table["depart"].to_numpy(copy=True), earth.from_plane(ends[:, 0])
        if (untimed := np.isnan(depart)).any():
            date = table["date"]
            weekend = np.where(date.isna(), weekend, date.dt.day_of_week >= 5)
            clock = _draw_clock_times(
                demand.hour_odds(ends[untimed, 0], mode[untimed], weekend[untimed]),
                table["from_hour"][untimed].fillna(0).to_numpy(),
                table["to_hour"][untimed].fillna(24).to_numpy(),
                random,
            )
            day = self.days[_draw_columns(self.weekends == weekend[untimed, None], random)]
            day = pd.DatetimeIndex(date[untimed]).where(date[untimed].notna(), day)
            depart[untimed] = self.clock.utc(day + pd.to_timedelta(clock, "s"), lat[untimed], lon[untimed])
        destination = ends[:, 0] + earth.wrapped(ends[:, 1] - ends[:, 0])
        hour = hour_of(self.clock.local(depart, lat, lon))
        return Completed(Conditions(ends[:, 0], destination, mode, hour, duration), depart)

    def _pairs_of(self, mode: int, seconds: float) -> tuple[np.ndarray, np.ndarray]:
        """A mode's OD pairs that fit in a time, and their cumulative chances on weekdays and at weekends."""
        pairs = np.flatnonzero((self.pair_modes == mode) | (mode < 0))
        if self.reach and seconds < np.inf:
            speed = self.reach.top_speed[self.pair_modes[pairs]]
            pairs = pairs[SHORTEST_DISTANCE * 2.0 ** (self.demand.band[pairs] + 1) <= speed * seconds]
            if not len(pairs):
                raise TrajFlowError(
                    "This model knows no trip that is short enough for that duration. Allow more time, "
                    "or give an origin and a destination."
                )
        cumulative = np.cumsum(self.odds[pairs])
        return pairs, cumulative / cumulative[-1]

    @cached_property
    def _mode_odds(self) -> np.ndarray:
        """For each band of distance."""
        return self.demand.mode_odds(1.5 * SHORTEST_DISTANCE * 2.0 ** np.arange(BANDS))

    @cached_property
    def _zone_ends(self) -> ZoneEnds:
        names = pd.concat([self.requests.rows[f"{end}_zone"] for end in ENDS]).dropna().unique()
        return ZoneEnds({name: self.requests.zones[name] for name in names}, self.endpoints())


def points_of(table: pd.DataFrame, end: str) -> np.ndarray:
    """Each request's origin or destination in the plane, or NaN if it is not given as a point."""
    return earth.to_plane(table[f"{end}_lat"].to_numpy(), table[f"{end}_lon"].to_numpy())


def _draw_columns(odds: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A column of each row, in proportion to its odds."""
    cumulative = np.cumsum(odds, axis=1)
    return (cumulative <= random.random((len(odds), 1)) * cumulative[:, -1:]).sum(axis=1)


def _draw_clock_times(
    odds: np.ndarray, earliest: np.ndarray, latest: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Whole seconds after midnight, by the odds of each hour, within spans that may run into the next day."""
    latest = np.where(latest < earliest, latest + 24, latest)
    edges = np.clip(np.arange(49), earliest[:, None], latest[:, None])
    hour = _draw_columns(np.tile(odds, 2) * np.diff(edges), random).clip(max=47)
    start, end = np.take_along_axis(edges, np.c_[hour, hour + 1], axis=1).T * 3600
    return np.floor(random.uniform(start, end) + 1e-6)
