"""Volumes: trips, vehicle-km and mean speed on each link or in each cell."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..data.hours import Hours, hours_after_midnight
from ..data.requests import Requests
from ..data.trips import Trips
from ..errors import Advice, Option, TrajFlowError
from ..evaluation.density import centres
from ..files.batches import peek
from ..files.demand.closures import Closed, read_closures
from ..files.demand.counts import read_counts
from ..files.demand.sites import Sites, parse_hours
from ..files.metadata import Metadata
from ..model.model import ADVISED_NOTES, Dates
from ..network.detours import CLOSURE_NOTE, Detours
from ..network.splicing import EXTRA
from ..runtime.spill import Spill
from .calibration import Calibration
from .results import ClosureEffect, Volumes
from .traffic import Traffic, as_model, of_model, of_trips
from .visits import cell_visits, link_visits

SPLITS = ("mode", "hour")
CELL_METRES = range(10, 100_001)
WELL_MATCHED = 0.9  # of the trips' length
ROWS_AT_ONCE = 2_000_000


def volumes(
    source: Any,
    *,
    network: Any = None,
    mode: str | Sequence[str] | None = None,
    hours: str | tuple[float, float] | None = None,
    by: str | Sequence[str] = (),
    total: float | None = None,
    counts: Sites | None = None,
    close: Closed | None = None,
    dates: Dates = None,
    requests: Requests | None = None,
    n: int | None = None,
    seed: int = 0,
    cell: int = 100,
    profiles: Mapping[str, str] | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] = lambda done, trips: None,
    **reading: Any,
) -> Volumes:
    """Trips, vehicle-km and mean speed on each link, or in each cell if there is no network.

    A model's volumes are those of a day. Other trips are counted as they are.

    Args:
        source: a model or its folder, or anything that `read_trips` takes.
        network: to match trips to: a map, or a model, whose links, costs and speeds are then used.
        mode: count only this mode, or these.
        hours: count only trips that enter a link in a span such as "7-9".
        by: "mode", "hour" or both, for a row for each.
        total: the trips that these stand for, in all modes and hours.
        counts: observed counts to fit, as a file or a data frame.
        close: roads to close, as a file, a data frame or a list of names.
        dates: the days whose mean a model gives, or those of the trips to count.
        requests: for a model to answer, in place of its population.
        n: trips that a model generates: 100,000, or one for each request. More give steadier volumes.
        seed: of those trips.
        cell: the width of cells, in metres.
        profiles: the ways that the trips' modes use, as for `train`.
        scheduler: the address of a Dask cluster to generate or read on.
        progress: called after each batch, with the trips done and their number in all.
        reading: options of `read_trips`.

    Example:
        >>> study = volumes("central-tokyo", mode="CAR", hours="7-9", close=["Sugikaze-dori"])
        >>> study.write("closure.gpkg")
    """
    span, splits = parse_hours(hours), _checked_splits(by)
    if total is not None and not 0 < total < np.inf:
        raise TrajFlowError(f"The total must be above zero, not {total}.", Option("total"))
    if cell not in CELL_METRES:
        raise TrajFlowError(f"A cell must be 10 to 100,000 whole metres wide, not {cell}.", Option("cell"))
    encoding = reading.pop("encoding", None)  # of counts and closures too
    if model := as_model(source):
        _refuse(
            "A model has its own trips and network.",
            "only for other trips",
            {"network": network, "profiles": profiles, **reading},
        )
        traffic = of_model(model, requests, n, dates, seed=seed, scheduler=scheduler)
    else:
        _refuse("These trips are counted as they are.", "only for a model", {"requests": requests, "n": n})
        traffic = of_trips(
            source, network, profiles or {}, dates=dates, scheduler=scheduler, encoding=encoding, **reading
        )

    counter = _Counter(traffic, chosen_modes(mode, traffic.profiles), span, splits, int(cell))
    if close is not None or counts is not None:
        if traffic.network is None:
            cure = Option("network", None, "when training" if model else "")
            raise TrajFlowError("Closures and counts need a network.", cure)
        on_network = traffic.network, traffic.profiles, encoding
        if close is not None:
            counter.detours = Detours(traffic.network, read_closures(close, *on_network), traffic.costs_of)
        if counts is not None:
            counter.calibration = Calibration(read_counts(counts, *on_network), list(traffic.profiles))
    return counter.volumes(total, progress)


def chosen_modes(mode: str | Sequence[str] | None, modes: Collection[str]) -> list[str]:
    """All, if none is chosen."""
    chosen = [name.strip().upper() for name in ([mode] if isinstance(mode, str) else mode or ())]
    if unknown := set(chosen) - set(modes):
        raise TrajFlowError(
            f"There is no mode {min(unknown)}. The modes are {', '.join(modes)}.", Option("mode")
        )
    return list(dict.fromkeys(chosen or modes))


def _checked_splits(by: str | Sequence[str]) -> list[str]:
    asked = {by} if isinstance(by, str) else set(by)
    if unknown := asked - set(SPLITS):
        raise TrajFlowError(f"Cannot split by {min(unknown)!r}.", *(Option("by", name) for name in SPLITS))
    return [name for name in SPLITS if name in asked]


def _refuse(cause: str, purpose: str, options: Mapping[str, Any]) -> None:
    if given := [name for name, value in options.items() if value is not None and value not in ({}, [], ())]:
        raise TrajFlowError(cause, Option(given[0], None, purpose))


@dataclass
class _Counter:
    """Sums the trips' visits, a batch at a time. Trips are numbered on from one batch to the next."""

    traffic: Traffic
    modes: list[str]
    hours: Hours
    splits: list[str]
    cell: int
    detours: Detours | None = None
    calibration: Calibration | None = None
    trips: int = 0
    metres: float = 0
    metres_visited: float = 0
    affected: list[pd.DataFrame] = field(default_factory=list)  # EXTRA by trip; missing if it has no route

    def volumes(self, total: float | None, progress: Callable[[int, int], None]) -> Volumes:
        first, batches = peek(self.traffic.batches)
        tables: Iterable[pd.DataFrame] = (self._visits(batch, progress) for batch in batches)
        weight, fit = None, None
        if self.calibration:  # the weights are known only after the last batch
            spill = Spill()
            for table in tables:
                spill.append(0, pa.Table.from_pandas(table, preserve_index=False))
            weight, fit = self.calibration.weights(total)
            tables = (table.to_pandas() for table in spill.parts(0))
        sums = self._sums(tables, weight)
        if weight is None:
            weight = np.full(self.trips, (total or self.traffic.total) / self.trips)
            sums *= weight[0]
        if sums.empty:
            raise TrajFlowError(
                "None of the trips is on the network in these modes and hours.",
                *map(Option, ("mode", "hours", "network")),
            )
        notes = first.notes | self.traffic.notes | ({"closure": CLOSURE_NOTE} if self.detours else {})
        advice = [Advice(notes[name]) for name in ADVISED_NOTES if name in notes] + self._advice(total)
        effect = self._effect(weight) if self.detours else None
        metadata, network = replace(Metadata.of(first), notes=notes), self.traffic.network
        return Volumes(self._table(sums), metadata, advice, network, float(weight.sum()), effect, fit)

    def _visits(self, trips: Trips, progress: Callable[[int, int], None]) -> pd.DataFrame:
        """Those to count, and whether each is made `before` and `after` the closures."""
        visits = link_visits(trips) if self.traffic.network else cell_visits(trips, self.cell)
        mode = pd.Index(self.traffic.profiles).get_indexer(pd.Index(trips.table["mode"])).astype(np.int16)
        if self.calibration:
            self.calibration.add(trips, mode, visits)
        chosen = trips.table["mode"].isin(self.modes).to_numpy()
        visits = visits[chosen[visits["trip"]]].assign(before=True, after=True)
        self.metres += trips.length[chosen].sum()
        self.metres_visited += visits["metres"].sum()
        if self.detours and chosen.any():
            visits = self._with_detours(self.detours, trips, np.flatnonzero(chosen), visits)
        visits = visits[self.hours.holds(visits["hour"].to_numpy())]
        visits = visits.assign(
            mode=mode[visits["trip"]], hour=visits["hour"].astype(np.int8), trip=visits["trip"] + self.trips
        )
        self.trips += len(trips)
        progress(self.trips, self.traffic.trips)
        return visits

    def _with_detours(
        self, detours: Detours, trips: Trips, chosen: np.ndarray, visits: pd.DataFrame
    ) -> pd.DataFrame:
        after, kept = detours.taken_by(trips.take(chosen))
        detoured = after.table[EXTRA[0]].notna().to_numpy()
        after, rows = after.take(detoured), chosen[kept[detoured]]
        affected = np.setdiff1d(chosen, chosen[kept[~detoured]])
        start = hours_after_midnight(trips.local_departure())
        in_hours = affected[self.hours.overlaps(start, start + trips.duration / 3600)[affected]]
        extra = after.table[list(EXTRA)].set_axis(rows).reindex(in_hours)
        self.affected.append(extra.set_axis(in_hours + self.trips))
        added = link_visits(after)
        added = added.assign(trip=rows[added["trip"]], before=False, after=True)
        return pd.concat([visits.assign(after=~visits["trip"].isin(affected)), added], ignore_index=True)

    def _sums(self, tables: Iterable[pd.DataFrame], weight: np.ndarray | None) -> pd.DataFrame:
        keys, parts = ["place", *self.splits], list[pd.DataFrame]()
        for visits in tables:
            own = 1.0 if weight is None else weight[visits["trip"]]
            after, before, km = own * visits["after"], own * visits["before"], visits["metres"] / 1000
            amounts = {"trips": after, "vehicle_km": after * km, "hours": after * visits["seconds"] / 3600}
            if self.detours:
                amounts |= {"trips_before": before, "vehicle_km_before": before * km}
            parts.append(visits[keys].assign(**amounts).groupby(keys, sort=False).sum())
            if sum(map(len, parts[1:])) > max(ROWS_AT_ONCE, len(parts[0])):
                parts = [pd.concat(parts).groupby(keys, sort=False).sum()]
        return pd.concat(parts).groupby(keys).sum()

    def _table(self, sums: pd.DataFrame) -> pd.DataFrame:
        table, hours = sums.drop(columns="hours").reset_index(), sums["hours"].to_numpy()
        place = table.pop("place").to_numpy()
        speed = table["vehicle_km"] / np.where(hours > 0, hours, np.nan)
        table.insert(len(self.splits) + 2, "speed_kmh", speed.round(1))
        if "mode" in table:
            table["mode"] = pd.Index(self.traffic.profiles, dtype="str")[table["mode"].to_numpy()]
        if self.detours:
            table["change"] = table["trips"] - table["trips_before"]
            table["closed"] = np.any([closure.links[place] for closure in self.detours.closures], axis=0)
        if network := self.traffic.network:
            places = network.describe(place).astype({"road_class": "str"})
            places.insert(0, "link", place)
        else:
            places = centres(pd.Index(place), self.cell).reset_index(drop=True).round(7)
        return places.join(table.round(4))

    def _effect(self, weight: np.ndarray) -> ClosureEffect:
        extra = pd.concat(self.affected)
        own = weight[extra.index]
        minutes, km = own @ extra.fillna(0).to_numpy()
        return ClosureEffect(*map(float, (own.sum(), minutes, km, own @ extra[EXTRA[0]].isna())))

    def _advice(self, total: float | None) -> list[Advice]:
        advice = self.calibration.advice() if self.calibration else []
        if self.traffic.caveat and total is None and not self.calibration:
            advice.append(self.traffic.caveat)
        if (share := self.metres_visited / (self.metres + 1e-9)) < WELL_MATCHED and self.traffic.network:
            advice.append(
                Advice(f"Only {share:.0%} of the trips' way is on the network, and the rest is not counted.")
            )
        return advice
