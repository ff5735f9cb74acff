"""The two ways to use several cores: `mapped` for a stream of batches, and `in_slices` for one batch.
`prefetched` is for a stream whose items can only be made one after another, as a file's are read.

All use plain threads, since kernels, NumPy, Arrow and torch release the GIL. Unlike numba's
`parallel=True`, that compiles quickly, balances uneven trips, and is safe for several app sessions at once.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property, partial
from itertools import pairwise, repeat, takewhile
from threading import RLock
from typing import Any, TypeVar

from .futures import in_order

Common = TypeVar("Common")
Task = TypeVar("Task")
Result = TypeVar("Result")

# Numba's own rule, without the half second that importing it takes.
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = int(os.environ.get("NUMBA_NUM_THREADS", CORES))
SLICES_PER_THREAD = 8

_one_thread = ContextVar("one_thread", default=False)


def mapped(
    function: Callable[[Common, Task], Result],
    tasks: Iterable[Task],
    common: Common,
    scheduler: str | None = None,
    most_threads: int | None = None,
) -> Iterator[Result]:
    """`function(common, task)` for each task, in order, with only a few under way at a time.

    They run on threads here, or on the workers of the Dask scheduler at that address, to which
    `common` is sent once. A task may run twice, if its worker is lost.
    """
    work = partial(function, common)
    if scheduler is not None:
        from .cluster import map_on_cluster

        return map_on_cluster(work, tasks, scheduler)
    threads = min(THREADS, most_threads or THREADS)
    return _on_threads(work, tasks, threads, threads) if threads > 1 else (work(task) for task in tasks)


def in_slices(function: Callable[..., Result], count: int, *arguments: Any) -> list[Result]:
    """Call `function(start, stop, *arguments)` on slices of `range(count)`; results come in order."""
    if _one_thread.get():
        return [function(0, count, *arguments)]
    slices = max(1, min(count, THREADS * SLICES_PER_THREAD))
    spans = pairwise(count * i // slices for i in range(slices + 1))
    return list(_on_threads(lambda span: function(*span, *arguments), spans, THREADS, slices))


def prefetched(items: Iterable[Result]) -> Iterator[Result]:
    """The same items, each made on another thread while the one before is in use. None ends them."""
    results: Iterator[Any] = _on_threads(
        lambda source: next(source, None), repeat(iter(items)), threads=1, ahead=1
    )
    return takewhile(lambda item: item is not None, results)


@contextmanager
def on_this_thread() -> Iterator[None]:
    """Keep `in_slices` to the calling thread, for work in which every core already has its own batch."""
    token = _one_thread.set(True)
    try:
        yield
    finally:
        _one_thread.reset(token)


class locked_property(cached_property[Result]):
    """A cached property that is computed once, however many threads ask for it at the same time."""

    _lock = RLock()

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        with self._lock:
            return super().__get__(instance, owner)


def _on_threads(
    work: Callable[[Any], Result], tasks: Iterable[Any], threads: int, ahead: int
) -> Iterator[Result]:
    pool = ThreadPoolExecutor(threads)
    try:
        yield from map(Future.result, in_order((pool.submit(work, task) for task in tasks), lambda: ahead))
    finally:
        pool.shutdown(cancel_futures=True)
