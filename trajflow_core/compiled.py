"""Compiled kernels, and running them on every core.

Kernels release the GIL and are spread over plain threads. Unlike numba's own `parallel=True`, this
compiles quickly, balances uneven trips, and is safe when several app sessions call at once.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from itertools import pairwise
from threading import RLock
from typing import Any, TypeVar

import numba

Result = TypeVar("Result")

THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
SLICES_PER_THREAD = 8

kernel: Any = numba.njit(cache=True, nogil=True, error_model="numpy")
# For inner loops that make no array. Counting references to their arguments would take most of their time.
inner: Any = numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=False, forceinline=True)  # type: ignore[call-overload]

_alone = ContextVar("alone", default=False)


def in_parallel(function: Callable[..., Result], count: int, *arguments: Any) -> list[Result]:
    """Call `function(start, stop, *arguments)` on slices of `range(count)`; results come in order."""
    if _alone.get():
        return [function(0, count, *arguments)]
    slices = max(1, min(count, THREADS * SLICES_PER_THREAD))
    bounds = [count * i // slices for i in range(slices + 1)]
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(lambda span: function(*span, *arguments), pairwise(bounds)))


@contextmanager
def on_this_thread() -> Iterator[None]:
    """Keep `in_parallel` to the calling thread, for work of which every core has its own batch."""
    token = _alone.set(True)
    try:
        yield
    finally:
        _alone.reset(token)


class shared_property(cached_property[Result]):
    """A cached property that is computed once, however many threads ask for it at the same time."""

    _lock = RLock()

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        with self._lock:
            return super().__get__(instance, owner)
