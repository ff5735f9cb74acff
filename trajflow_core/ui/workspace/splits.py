"""Which trips a model was trained on, and which are left to evaluate it."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ...data.regions import within
from ...data.trips import Trips
from ...errors import TrajFlowError
from ...evaluation.references import sample_rows
from ...files import read_dataset
from ...model import Model
from ...model.card import Card
from ...model.splits import MOST, fingerprint, held_out
from . import regions


def training_split(trips: Trips, model: Model) -> tuple[Trips, Trips] | None:
    """The model's training and held-out trips; None if it learned from others, or has no owner's record."""
    card, record = model.card, model.record
    if record is None:
        return None
    for region in dict.fromkeys([*regions.with_box(card.region).values(), regions.Region(card.region)]):
        with suppress(TrajFlowError):  # no trip lies there
            dataset = read_dataset(inside := region.select(trips))
            if fingerprint(dataset) == record.data:
                held = held_out(dataset, card)
                return inside.take(~held), inside.take(held)
    return None


def unseen_trips(
    trips: Trips, models: Sequence[Model], region: regions.Region
) -> tuple[Trips, Trips | None, Counter[str]]:
    """Up to MOST of the region's trips that none of the models learned from, and others that they did.

    Last come the numbers of trips that were left out, by reason.
    """
    real, learned = region.select(trips), []
    left_out = Counter({"outside the chosen region": len(trips) - len(real)})
    for model in models:
        if split := training_split(trips, model):
            learned.append(split[0])
            left_out["used in training"] += int(_is_in(real, split[0]).sum())
            real = real.take(~_is_in(real, split[0]))
        known = real.take(_is_in(real, split[1])) if split else _in_model_region(real, model.card)
        left_out["outside the model's region"] += len(real) - len(known)
        real = known
    if not len(real):
        raise TrajFlowError(
            "Every trip here was used in training, so none is left to compare with. Models trained with "
            "different seeds or regions hold out different trips, and very small data holds out none."
        )
    left_out[f"past the limit of {MOST:,}"] = len(real) - MOST
    return real.take(sample_rows(real, MOST)), region.select(learned[0]) if learned else None, +left_out


def _is_in(trips: Trips, others: Trips) -> np.ndarray:
    return trips.table["trip_id"].isin(others.table["trip_id"]).to_numpy()


def _in_model_region(trips: Trips, card: Card) -> Trips:
    try:
        return within(trips, card.region or ",".join(map(str, card.bounds))) if len(trips) else trips
    except TrajFlowError:
        raise TrajFlowError(
            "The model knows another part of the world than these trips. "
            "Choose another model, or train one on the Models page."
        ) from None
