"""Where batches of work run: on this machine's cores, or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from .compiled import THREADS
from .errors import TrajFlowError

Common = TypeVar("Common")
Task = TypeVar("Task")
Result = TypeVar("Result")

CONNECT_SECONDS = 3
WORKER_SECONDS = 30  # for a cluster that is still starting


def mapped(
    function: Callable[[Common, Task], Result],
    tasks: Iterable[Task],
    common: Common,
    scheduler: str | None = None,
    threads: int = THREADS,
) -> Iterator[Result]:
    """`function(common, task)` for each task, in order, with only a few under way at a time.

    They run on `threads` here, or on the workers of the Dask scheduler at that address, to which
    `common` is sent once. A task may run twice, if its worker is lost.
    """
    work = partial(function, common)
    if scheduler is not None:
        return _on_cluster(work, tasks, scheduler)
    return _on_threads(work, tasks, threads) if threads > 1 else (work(task) for task in tasks)


def _in_order(futures: Iterable[Any], ahead: int) -> Iterator[Any]:
    waiting: deque[Any] = deque()
    for future in futures:
        waiting.append(future)
        if len(waiting) > ahead:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


def _on_threads(work: Callable[[Any], Result], tasks: Iterable[Any], threads: int) -> Iterator[Result]:
    pool = ThreadPoolExecutor(threads)
    try:
        yield from _in_order((pool.submit(work, task) for task in tasks), threads)
    finally:
        pool.shutdown(cancel_futures=True)


def _on_cluster(work: Callable[[Any], Result], tasks: Iterable[Any], address: str) -> Iterator[Result]:
    with _connect(address) as client:
        import cloudpickle
        import dask
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        def submit(*call: Any) -> Any:
            if client.status != "running":
                raise CommClosedError("its scheduler has gone")
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
                return client.submit(*call, pure=False)

        try:
            client.wait_for_workers(1, WORKER_SECONDS)
        except TimeoutError:
            raise TrajFlowError(f"The Dask scheduler at {address} has no workers.") from None
        try:
            # Scattered data dies with its workers, but a task's result is made again. As bytes, the
            # objects are not taken apart by Dask, and the scheduler never has to load them.
            sent = submit(cloudpickle.loads, cloudpickle.dumps(work))
            futures = (submit(_run, sent, cloudpickle.dumps(task)) for task in tasks)
            yield from _in_order(futures, 2 * max(1, sum(client.nthreads().values())))
        except (KilledWorker, CommClosedError, CancelledError) as error:
            raise TrajFlowError(f"The Dask cluster at {address} failed: {error}") from None


def _connect(address: str) -> Any:
    try:
        import distributed
    except ImportError:
        raise TrajFlowError(
            "A scheduler needs Dask: install TrajFlow with its extra, as '.[dask]'."
        ) from None

    class Client(distributed.Client):
        def start(self, **options: Any) -> None:
            try:  # Dask's own timeout does not cover a server that accepts and then says nothing
                super().start(callback_timeout=CONNECT_SECONDS + 1, **options)
            except BaseException:
                self.close()  # left to the garbage collector, this can deadlock the next client
                raise

    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # what another kind of server replies can fail in any way
        raise TrajFlowError(f"No Dask scheduler answers at {address!r}: {error}") from None


def _run(work: Callable[[Any], Result], task: bytes) -> Result:
    import cloudpickle

    return work(cloudpickle.loads(task))
