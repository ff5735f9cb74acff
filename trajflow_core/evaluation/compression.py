"""How much of a trip each harmonizer loses: the paper's Table 2."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ..errors import TrajFlowError
from ..files import read_dataset
from ..geo.paths import Paths
from ..harmonize import HARMONIZERS
from ..harmonize.methods import POINTS
from .distances import paired
from .references import sample_rows
from .resampling import resample, resample_paths

KS = (5, 10, 20, 30)
TRIPS_MEASURED = 2000


def compression(
    source: Any, ks: Sequence[int] = KS, limit: int = TRIPS_MEASURED, **reading: Any
) -> pd.DataFrame:
    """One row per harmonizer and K: DTW and continuous Fréchet distance from a trip to its reconstruction.

    `dtw_km` and `frechet_km` are means, as in the paper, and their medians follow.

    Args:
        source: Anything that `read_trips` takes.
        ks: The numbers of points to keep, each from 2 to 120.
        limit: The most trips to measure. The sample is always the same.
        **reading: Options of `read_trips`.

    Example:
        >>> table = compression("real.parquet", ks=[10])
    """
    if not len(ks) or not all(2 <= k <= POINTS for k in ks):
        raise TrajFlowError(f"K must be from 2 to {POINTS}, not {list(ks)}.")
    dataset = read_dataset(source, **reading)
    if not len(dataset) or limit < 1:
        raise TrajFlowError("There are no trips to compress.")
    trips = dataset.take(sample_rows(dataset.ends, limit)).load()
    paths, truth, rows = Paths.of(trips), resample(trips), []
    for (method, (encode, decode)), k in product(HARMONIZERS.items(), ks):
        curves = resample_paths(decode(encode(paths, k)))
        dtw, frechet = (paired(curves, truth, measure) for measure in ("dtw", "continuous_frechet"))
        rows.append((method, k, dtw.mean(), frechet.mean(), np.median(dtw), np.median(frechet)))
    return pd.DataFrame(
        rows, columns=["method", "k", "dtw_km", "frechet_km", "dtw_median_km", "frechet_median_km"]
    )
