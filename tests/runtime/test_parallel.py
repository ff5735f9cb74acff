import itertools
import os
import socket
import sys

import pytest

from trajflow_core import TrajFlowError
from trajflow_core.runtime import cluster as dask_cluster
from trajflow_core.runtime import parallel
from trajflow_core.runtime.parallel import mapped, prefetched


def test_prefetched_keeps_the_order_and_passes_on_errors():
    assert list(prefetched(range(5))) == [0, 1, 2, 3, 4]
    items = prefetched(1 / number for number in (1, 0))
    assert next(items) == 1
    with pytest.raises(ZeroDivisionError):
        next(items)


@pytest.fixture(params=["threads", "cluster"])
def scheduler(request):
    return request.getfixturevalue("cluster").address if request.param == "cluster" else None


def test_results_come_in_order_and_tasks_are_taken_only_as_needed(scheduler):
    tasks = itertools.count()
    results = mapped(pow, tasks, 2, scheduler)
    assert list(itertools.islice(results, 20)) == [2**n for n in range(20)]
    results.close()
    assert next(tasks) <= 20 + max(4, parallel.THREADS)


def test_an_error_in_a_task_reaches_the_caller_after_the_results_before_it(scheduler):
    def halve(problem, number):
        if number % 2:
            raise TrajFlowError(problem)
        return number // 2

    results = mapped(halve, [4, 6, 7, 8], "That is odd.", scheduler)
    assert [next(results), next(results)] == [2, 3]
    with pytest.raises(TrajFlowError, match="That is odd"):
        next(results)


def test_a_worker_that_dies_in_a_task_loses_nothing(cluster, tmp_path):
    def square(mark, number):
        if number == 5 and not mark.exists():
            mark.touch()
            os._exit(1)
        return number**2, os.getpid()

    squares, processes = zip(*mapped(square, range(12), tmp_path / "died", cluster.address), strict=True)
    assert squares == tuple(n**2 for n in range(12))
    assert (tmp_path / "died").exists() and os.getpid() not in processes


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(dask_cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed, socket.create_server(("127.0.0.1", 0)) as silent:
        closed.bind(("127.0.0.1", 0))
        ports = closed.getsockname()[1], silent.getsockname()[1], "port"
        for address in (*(f"tcp://127.0.0.1:{port}" for port in ports), "no://scheme"):
            with pytest.raises(TrajFlowError, match=f"No Dask scheduler answers at '{address}'"):
                next(mapped(pow, [1], 2, address))


@pytest.fixture
def empty(monkeypatch):
    """A cluster with no workers yet."""
    from distributed import LocalCluster

    monkeypatch.setattr(dask_cluster, "WORKER_SECONDS", 0.1)
    monkeypatch.setattr(dask_cluster, "POLL_SECONDS", 0.05)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp", "processes": False}
    with LocalCluster(
        n_workers=0, threads_per_worker=1, scheduler_kwargs={"dashboard": False}, **options
    ) as local:
        yield local


def grow(local, workers):
    local.scale(workers)
    local.wait_for_workers(workers)


def test_a_scheduler_that_stops_half_way_is_named(empty):
    grow(empty, 1)
    results = mapped(pow, range(100), 2, empty.scheduler_address)
    assert next(results) == 1
    empty.close()
    with pytest.raises(TrajFlowError, match="failed"):
        list(results)


@pytest.mark.parametrize("tasks", [2, 100], ids=["all sent", "more to send"])
def test_a_cluster_without_workers_is_named_at_the_start_or_later(empty, tasks):
    with pytest.raises(TrajFlowError, match="has no workers"):
        next(mapped(pow, [1], 2, empty.scheduler_address))
    grow(empty, 1)
    results = mapped(pow, range(tasks), 2, empty.scheduler_address)
    assert next(results) == 1
    empty.sync(empty.workers[0].close)
    with pytest.raises(TrajFlowError, match="has no workers"):
        list(results)


def test_workers_that_join_late_are_given_tasks(empty):
    grow(empty, 1)
    tasks = itertools.count()
    results = mapped(pow, tasks, 2, empty.scheduler_address)
    next(results)
    grow(empty, 3)
    next(results)
    results.close()
    assert next(tasks) == 2 + 2 * 3


def test_a_missing_extra_is_named(cluster, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(TrajFlowError, match=r"\[dask\]"):
        next(mapped(pow, [1], 2, cluster.address))
