import sys

import psutil
import pytest
from town import town, trained

MAIN = sys.modules["__main__"]


@pytest.fixture(autouse=True)
def main_restored():
    """Streamlit makes a page the main module, which a spawned process would then run."""
    yield
    sys.modules["__main__"] = MAIN


def pytest_addoption(parser):
    parser.addoption("--precision", choices=["float32", "bfloat16"], help="whatever the processor is fast at")


def pytest_configure(config):
    if precision := config.getoption("precision"):
        import torch

        torch.cpu.get_capabilities = lambda: {"avx512_bf16": precision == "bfloat16"}


def pytest_collection_modifyitems(items):
    """The slow files first, so that neither process is left to finish one alone."""
    items.sort(key=lambda item: item.path.parent.name != "ui" and item.path.name != "test_docs.py")


class Cluster:
    """A Dask scheduler and two worker processes, on loopback."""

    def __init__(self, local):
        self.local, self.address = local, local.scheduler_address

    def kill_worker(self):
        """Kill the worker that has the most tasks, without warning. A fresh one soon takes its place."""
        workers = list(self.local.scheduler.workers.values())
        busiest = max(workers, key=lambda worker: len(worker.processing) + len(worker.has_what))
        psutil.Process(busiest.pid).kill()


@pytest.fixture(scope="session")
def cluster(tmp_path_factory, pytestconfig):
    import dask
    from distributed import LocalCluster

    preload = []
    if precision := pytestconfig.getoption("precision"):  # in the workers too
        capabilities = {"avx512_bf16": precision == "bfloat16"}
        preload = [f"import torch\ntorch.cpu.get_capabilities = lambda: {capabilities}\n"]
    impatient = dask.config.set({"distributed.comm.timeouts.connect": "1s"})  # how long the dead are called
    with (
        impatient,
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",  # any free port: the health routes are served regardless
            scheduler_kwargs={"dashboard": False},
            memory_limit=0,
            preload=preload,
            local_directory=tmp_path_factory.mktemp("dask"),
        ) as local,
    ):
        yield Cluster(local)


@pytest.fixture(scope="session")
def trips():
    return town()


@pytest.fixture(scope="session")
def model(trips):
    return trained(trips, steps=900)


@pytest.fixture(scope="session")
def folder(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "town"
    model.save(path)
    return path
