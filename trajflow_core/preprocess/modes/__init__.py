"""Modes for trips that have none: cut each at its transfers, and label each leg from its own fixes.

    classifier = learn_classifier(labelled_batches, rail_distance)  # once; or `by_rules`, the default
    legs = infer_modes(time, lat, lon, offsets, modes, classifier, rail_distance)  # for each partition

The legs are the new trips: the same fixes in the same order, under `legs.offsets`. No fix is dropped or
repeated, and a trip's legs do not depend on which other trips are in the call. Both classifiers can be sent
to Dask workers. Whoever makes `Trips` of the legs adds `INFERRED_MODES` to their notes if any mode was
inferred. A mode that the user names for a whole fleet is not inferred, and needs nothing from here.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.trips import UNKNOWN_MODE
from ...runtime.ragged import items_of
from .features import RailDistance, features_of
from .learning import learn_classifier
from .rules import by_rules
from .steps import Steps

__all__ = [
    "INFERRED_MODES",
    "Classifier",
    "Legs",
    "RailDistance",
    "by_rules",
    "infer_modes",
    "learn_classifier",
]

INFERRED_MODES = {"inferred_modes": "Modes were inferred from the movement, and some are wrong."}

Classifier = Callable[[pd.DataFrame], np.ndarray]  # from the rows of `features_of` to modes


class Legs(NamedTuple):
    offsets: np.ndarray  # into the fixes; each leg has two or more
    trip: np.ndarray  # the position of the trip that each was cut from
    mode: np.ndarray  # text


def infer_modes(
    time: np.ndarray,
    lat: np.ndarray,
    lon: np.ndarray,
    offsets: np.ndarray,
    modes: np.ndarray | None = None,
    classifier: Classifier = by_rules,
    rail_distance: RailDistance | None = None,
) -> Legs:
    """The legs of trips, whose fixes and `offsets` are laid out as in `Trips`.

    `modes` has one for each trip. Only trips whose mode is UNKNOWN are cut and labelled: by default, all.
    `rail_distance(lat, lon)` gives metres to the nearest railway, or NaN where the map cannot tell.
    """
    from .transfers import cut_at_transfers  # compiled, so loaded only when needed

    count = len(offsets) - 1
    given = np.full(count, UNKNOWN_MODE, object) if modes is None else np.asarray(modes, object)
    unknown = given == UNKNOWN_MODE
    if not unknown.any():
        return Legs(offsets, np.arange(count), given)
    fixes, chosen = items_of(offsets, np.flatnonzero(unknown))
    time, lat, lon = time[fixes], lat[fixes], lon[fixes]
    legs = cut_at_transfers(Steps.of(time, lat, lon, chosen))
    inferred = classifier(features_of(Steps.of(time, lat, lon, legs), rail_distance))

    first = np.concatenate([offsets[:-1][~unknown], fixes[legs[:-1]]])
    order = np.argsort(first)
    first, mode = first[order], np.concatenate([given[~unknown], inferred])[order]
    trip = np.searchsorted(offsets, first, "right") - 1
    changes = np.r_[True, (np.diff(trip) != 0) | (mode[1:] != mode[:-1])]
    return Legs(np.append(first[changes], offsets[-1]), trip[changes], mode[changes])
