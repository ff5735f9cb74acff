"""Histograms from noisy sums, in bins that are fixed."""

import numpy as np
import pandas as pd

from ...data.clock import Clock
from ..histograms import ALL_MODES, MODES_SHOWN
from .releases import Releases, Sums

MODES_SHARE, SHARE = 0.05, 0.07  # of the budget: for the modes' names, and for each quantity
EDGES = {
    "km": 10 ** (np.arange(-4, 13) / 4),
    "minutes": 10 ** (np.arange(0, 16) / 5),
    "hour": np.arange(0.0, 25, 2),
}
CLEAR = 3.5  # sigmas


def noisy_histograms(releases: Releases, clock: Clock, min_people: int) -> pd.DataFrame:
    """As `histograms` gives, but only those in which some bin stands out of the noise."""
    named = releases.modes(MODES_SHARE)
    modes = sorted(named[named >= min_people].nlargest(MODES_SHOWN).index)
    modes, parts = modes if len(modes) > 1 else [], [pd.DataFrame()]
    for quantity, edges in EDGES.items():
        values, sigmas = releases.trips(SHARE, quantity, edges, modes, clock)
        *by_mode, others = values.reshape(len(values), len(modes) + 1, -1).swapaxes(0, 1)
        rows = {ALL_MODES: Sums(sum(by_mode) + others, sigmas * (len(modes) + 1) ** 0.5)}
        rows |= {mode: Sums(own, sigmas) for mode, own in zip(modes, by_mode, strict=True)}
        for mode, sums in rows.items():
            clear = np.flatnonzero(sums.values[0] >= max(CLEAR * sums.sigmas[0, 0], min_people))
            if not len(clear):
                continue
            # Far beyond the clear bins of a length or a duration there is only noise.
            shown = slice(None) if quantity == "hour" else slice(max(clear[0] - 2, 0), clear[-1] + 4)
            for name, own, sigma in zip(releases.names, sums.values[:, shown], sigmas[:, 0], strict=True):
                own = own * (own >= (min_people if sigma else 0))
                bins = {"low": edges[:-1][shown], "high": edges[1:][shown]}
                bins["percent"] = 100 * own / max(own.sum(), 1)
                parts.append(pd.DataFrame({"quantity": quantity, "mode": mode, "set": name, **bins}))
    return pd.concat(parts, ignore_index=True)
