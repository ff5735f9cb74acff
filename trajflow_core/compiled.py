"""Compiled kernels, and running them on every core.

Kernels release the GIL and are spread over plain threads. Unlike numba's own `parallel=True`, this
compiles quickly, balances uneven trips, and is safe when several app sessions call at once.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar

import numba

Result = TypeVar("Result")

THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
SLICES_PER_THREAD = 8

kernel: Any = numba.njit(cache=True, nogil=True, error_model="numpy")


def in_parallel(function: Callable[..., Result], count: int, *arguments: Any) -> list[Result]:
    """Call `function(start, stop, *arguments)` on slices of `range(count)`; results come in order."""
    slices = max(1, min(count, THREADS * SLICES_PER_THREAD))
    bounds = [count * i // slices for i in range(slices + 1)]
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(lambda span: function(*span, *arguments), pairwise(bounds)))
