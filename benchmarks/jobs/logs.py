"""Simulating the inputs of `nation`, which otherwise makes them itself."""

from collections.abc import Iterator

from ..inputs import Setup
from ..measuring import Measurement
from ..rows import Row


def run(setup: Setup) -> Iterator[Row]:
    paths = [setup.raw_logs(setup.nation, size, modes=True) for size in setup.sizes]
    for path in (setup.simulated_map(setup.nation), *paths):
        yield Row(path.name, Measurement(), f"{path.stat().st_size / 1e6:,.0f} MB")
