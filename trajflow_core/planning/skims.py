"""Travel times between places, by mode and hour of departure."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import shapely

from ..data.hours import Hours
from ..data.requests import MAX_TRIPS, Requests
from ..errors import Advice, Option, TrajFlowError
from ..files.batches import peek
from ..files.demand.closures import Closed
from ..files.demand.sites import Sites, parse_hours, read_places
from ..files.metadata import Metadata
from ..model import Model, load_model
from ..model.demand.condition_sampler import ENDS
from ..model.demand.zones import zone_centres
from ..model.model import ADVISED_NOTES, Dates
from .counting import chosen_modes
from .results import Table

QUANTILES = {"median_minutes": 0.5, "p10_minutes": 0.1, "p90_minutes": 0.9}


def travel_times(
    model: Any,
    places: Sites | Mapping[str, Any],
    *,
    mode: str | Sequence[str] | None = None,
    hours: str | tuple[float, float] | None = None,
    dates: Dates = None,
    close: Closed | None = None,
    n: int = 20,
    seed: int = 0,
    encoding: str | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] = lambda done, trips: None,
) -> Table:
    """The median and spread of a model's durations, for each pair of places, mode and hour of departure.

    Args:
        model: a model, or its folder.
        places: named zones or points: a file, a data frame, or a mapping to polygons or (lat, lon).
        mode: only this mode, or these.
        hours: only departures in a span such as "7-9".
        dates: the days of the trips; by default a week.
        close: roads to close, as for `Model.stream`.
        n: trips for each row.
        seed: of those trips.
        encoding: of the text in `places`.
        scheduler: the address of a Dask cluster to generate on.
        progress: called after each batch, with the trips done and their number in all.

    Example:
        >>> stations = {"Tokyo": (35.681, 139.767), "Shinjuku": (35.690, 139.700)}
        >>> travel_times("central-tokyo", stations, mode="CAR", hours="7-9").table
    """
    model = model if isinstance(model, Model) else load_model(model)
    shapes = read_places(places, encoding)
    rows = _rows(shapes, chosen_modes(mode, model.modes), parse_hours(hours), n)
    ends = [zone_centres(rows[end], shapes) for end in ENDS]
    mode_of = pd.Index(model.modes).get_indexer(pd.Index(rows["mode"]))
    possible = model.reach.possible(ends[0], ends[1], np.full(len(rows), np.nan))[rows.index, mode_of]
    asked = rows[possible | ~possible.any()]  # with none possible, the model says why
    requests = _requests(asked, shapes).repeat(n)
    first, batches = peek(model.stream(requests, dates=dates, seed=seed, close=close, scheduler=scheduler))
    parts = []
    for trips in batches:
        number = trips.table["trip_id"].to_numpy(np.int64)  # from 1, in the order of the requests
        parts.append(
            pd.DataFrame(
                {"minutes": trips.duration / 60, "km": trips.length / 1000}, asked.index[(number - 1) // n]
            )
        )
        progress(number[-1], len(requests))
    groups = pd.concat(parts).groupby(level=0)
    table = rows.assign(
        trips=groups.size().reindex(rows.index, fill_value=0),
        **{name: groups["minutes"].quantile(share).round(1) for name, share in QUANTILES.items()},
        median_km=groups["km"].median().round(2),
    )
    advice = [Advice(first.notes[name]) for name in ADVISED_NOTES if name in first.notes]
    return Table(table, Metadata.of(first), advice)


def _rows(shapes: Mapping[str, shapely.Geometry], modes: list[str], hours: Hours, n: int) -> pd.DataFrame:
    """A zone has trips within it, and a point has none."""
    end = hours.start + hours.length
    starts = np.r_[hours.start, np.arange(np.floor(hours.start) + 1, end)]
    if (trips := len(shapes) ** 2 * len(modes) * len(starts) * n) > MAX_TRIPS:
        raise TrajFlowError(
            f"This needs {trips:,} trips, past the limit of {MAX_TRIPS:,}.",
            *(Option(name, None, "for fewer") for name in ("mode", "hours", "n")),
        )
    every = pd.MultiIndex.from_product(
        [[*shapes], [*shapes], modes, starts], names=[*ENDS, "mode", "from_hour"]
    )
    rows = every.to_frame(index=False)
    zones = [name for name, shape in shapes.items() if shape.area]
    rows = rows[(rows["origin"] != rows["destination"]) | rows["origin"].isin(zones)].reset_index(drop=True)
    if rows.empty:
        raise TrajFlowError("Travel times need a zone, or two points.", Option("places"))
    return rows.assign(to_hour=np.minimum(np.floor(rows["from_hour"]) + 1, end))


def _requests(rows: pd.DataFrame, shapes: Mapping[str, shapely.Geometry]) -> Requests:
    zones = {name: shape for name, shape in shapes.items() if shape.area}
    points = {name: shape.centroid for name, shape in shapes.items() if name not in zones}
    columns = {name: rows[name] for name in ("mode", "from_hour", "to_hour")}
    for end in ENDS:
        columns[f"{end}_zone"] = rows[end].where(rows[end].isin(list(zones)))
        columns[f"{end}_lat"] = rows[end].map({name: point.y for name, point in points.items()})
        columns[f"{end}_lon"] = rows[end].map({name: point.x for name, point in points.items()})
    return Requests.of(zones, False, **columns)
