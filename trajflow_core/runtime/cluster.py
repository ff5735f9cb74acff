"""Running tasks on the user's Dask cluster."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, wait
from typing import Any, TypeVar

from ..errors import TrajFlowError
from .futures import in_order

Result = TypeVar("Result")

CONNECT_SECONDS = 3
WORKER_SECONDS = 30  # for a cluster that is starting, or replacing its last worker
POLL_SECONDS = 1


def map_on_cluster(work: Callable[[Any], Result], tasks: Iterable[Any], address: str) -> Iterator[Result]:
    with _connect(address) as client:
        import cloudpickle
        import dask
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        def threads() -> int:
            """Of all the workers, once there are any."""
            try:
                while client.status == "running":
                    if count := sum(client.nthreads().values()):
                        return count
                    client.wait_for_workers(1, WORKER_SECONDS)
            except TimeoutError:
                raise TrajFlowError(f"The Dask scheduler at {address} has no workers.") from None
            except (OSError, RuntimeError, AttributeError):  # the client is closing meanwhile
                pass
            raise CommClosedError("its scheduler has gone")

        def submit(*call: Any) -> Any:
            threads()
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
                return client.submit(*call, pure=False)

        def result(future: Any) -> Result:
            # Dask waits for workers for ever, and its own timeout would abandon a slow transfer.
            fetching = asyncio.run_coroutine_threadsafe(_awaited(future), client.loop.asyncio_loop)
            try:
                while not wait([fetching], POLL_SECONDS).done:
                    threads()
                return fetching.result()
            finally:
                fetching.cancel()

        try:
            # Scattered data dies with its workers, but a task's result is made again. As bytes, the
            # objects are not taken apart by Dask, and the scheduler never has to load them.
            sent = submit(cloudpickle.loads, cloudpickle.dumps(work))
            futures = (submit(_run, sent, cloudpickle.dumps(task)) for task in tasks)
            yield from map(result, in_order(futures, lambda: 2 * threads()))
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


async def _awaited(future: Any) -> Any:
    return await future


def _run(work: Callable[[Any], Result], task: bytes) -> Result:
    import cloudpickle

    return work(cloudpickle.loads(task))
