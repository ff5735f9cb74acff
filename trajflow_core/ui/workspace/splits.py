"""Which trips a model was trained on, and which are left to evaluate it."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.trips import Trips
from ...errors import TrajFlowError
from ...evaluation.references import sample_rows
from ...files import read_dataset
from ...model import Model
from ...model.splits import MOST, fingerprint, held_out
from . import datasets, models, regions

LEAST_SHARED = 2  # fixes, for a trip to count as trained on; a single one may only join two trips


class TrainingData(NamedTuple):
    name: str  # of the data set
    region: regions.Region
    given: Trips  # to training
    learned: Trips  # those that it did not hold out


class TripsToJudge(NamedTuple):
    trips: Trips
    left_out: Counter[str]  # by reason
    unchecked: list[str]  # models whose training trips are unknown, and so may be among these

    @property
    def account(self) -> str:
        kind = "simulated" if self.trips.are_simulated else "real"
        text = f"None of the {len(self.trips):,} {kind} trips was used in training."
        if self.unchecked:
            text = (
                f"The {len(self.trips):,} {kind} trips may include training trips, which would flatter the "
                f"scores: the app does not hold the data that {' or '.join(self.unchecked)} learned from."
            )
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.left_out.items())
        return f"{text} Left out: {reasons}." if reasons else text


def training_data(
    model: Model, read: Callable[[str], Trips] = lambda name: datasets.read(name)[0]
) -> TrainingData | None:
    """Sought among all the data sets, by the fingerprint in the owner's record."""
    card, record = model.card, model.record
    if record is None or models.is_shipped(card):
        return None
    for name in datasets.names()[::-1]:
        summary = datasets.first_summary(name)
        if summary is None and not card.simulated:
            continue
        if summary and (summary.trips < record.trips or (summary.trips > record.trips and not card.region)):
            continue
        for region in dict.fromkeys([*regions.with_box(card.region).values(), regions.Region(card.region)]):
            with suppress(TrajFlowError):  # no trip lies there
                given = region.select(read(name))
                if len(given) == record.trips and fingerprint(dataset := read_dataset(given)) == record.data:
                    return TrainingData(name, region, given, given.take(~held_out(dataset, card)))
    return None


class Judged(NamedTuple):
    name: str
    model: Model
    training: TrainingData | None


def trips_to_judge(data: str, trips: Trips, region: regions.Region, judged: Sequence[Judged]) -> TripsToJudge:
    """Up to MOST of the region's trips, in their order, less any that a model is known to have learned."""
    kept, unchecked = region.select(trips), []
    left_out = Counter({"outside the chosen region": len(trips) - len(kept)})
    for name, model, training in judged:
        inside = _in_region_of(name, model, training.region if training else None, kept)
        left_out[f"outside the region of {name}"] = len(kept) - len(inside)
        kept = inside.take(~_share_fixes(inside, training.learned)) if training else inside
        left_out["used in training"] += len(inside) - len(kept)
        if not len(kept):
            raise TrajFlowError(
                "Every trip here was used in training, so none is left to compare with. Models trained with "
                "different seeds or regions hold out different trips, and very small data holds out none."
            )
        is_other_sample = models.is_shipped(model.card) and data in datasets.SAMPLES
        is_other_kind = model.simulated and not model.card.not_for_sharing and not trips.are_simulated
        if not (training or is_other_sample or is_other_kind):
            unchecked.append(name)
    left_out[f"past the limit of {MOST:,}"] = len(kept) - MOST
    return TripsToJudge(kept.take(np.sort(sample_rows(kept, MOST))), +left_out, unchecked)


def _share_fixes(trips: Trips, others: Trips) -> np.ndarray:
    """A mask. Fixes tell, where ids would not: a part of the data, or the same logs cut anew, has others."""

    def hashes(some: Trips) -> pd.Series:
        fixes = pd.DataFrame({"time": some.time, "lat": some.lat, "lon": some.lon}, copy=False)
        return pd.util.hash_pandas_object(fixes, index=False)

    shared = hashes(trips).isin(hashes(others)).to_numpy(int)
    return np.add.reduceat(shared, trips.first) >= LEAST_SHARED


def _in_region_of(name: str, model: Model, region: regions.Region | None, trips: Trips) -> Trips:
    """A model of everywhere answers for every trip, unless all of them are far from what it knows."""
    with suppress(TrajFlowError):
        if models.covers(model.card, trips.lat[trips.first], trips.lon[trips.first]).any():
            return (region or regions.Region(model.card.region)).select(trips)
    raise TrajFlowError(
        f"{name} knows another part of the world than these trips. "
        "Choose another model, or train one on the Models page."
    )
