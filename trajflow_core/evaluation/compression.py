"""How much of a trip each harmonizer loses: the paper's Table 2."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ..data.trips import Trips
from ..errors import TrajFlowError
from ..files import read_dataset
from ..geo import earth
from ..harmonize import HARMONIZERS, Paths
from ..harmonize.methods import POINTS
from .distances import paired
from .paths import evenly_spaced, paths_of
from .references import sample

KS = (5, 10, 20, 30)
MEASURED = 2000  # trips


def compression(source: Any, ks: Sequence[int] = KS, limit: int = MEASURED, **reading: Any) -> pd.DataFrame:
    """One row per method and K: DTW and continuous Fréchet distance from a trip to its reconstruction.

    `dtw_km` and `frechet_km` are means, as in the paper, over a fixed sample of at most `limit` trips
    of anything that `read_trips(source, **reading)` takes.
    """
    if (isinstance(source, Trips) and not len(source)) or limit < 1:
        raise TrajFlowError("There are no trips to compress.")
    if not len(ks) or not all(2 <= k <= POINTS for k in ks):
        raise TrajFlowError(f"K must be from 2 to {POINTS}, not {list(ks)}.")
    trips = sample(read_dataset(source, **reading), limit).load()
    paths, truth, rows = Paths.of(trips), paths_of(trips), []
    for (method, (encode, decode)), k in product(HARMONIZERS.items(), ks):
        restored = decode(encode(paths, k))
        curves = evenly_spaced(earth.to_space(*earth.from_plane(restored.points)) / 1000, restored.offsets)
        dtw, frechet = (paired(curves, truth, measure) for measure in ("dtw", "continuous_frechet"))
        rows.append((method, k, dtw.mean(), frechet.mean(), np.median(dtw), np.median(frechet)))
    return pd.DataFrame(
        rows, columns=["method", "k", "dtw_km", "frechet_km", "dtw_median_km", "frechet_median_km"]
    )
