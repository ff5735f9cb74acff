"""Showing on a terminal that work goes on."""

import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..data.trips import Trips


@contextmanager
def progress(doing: str, trips: int | None = None) -> Iterator[Any]:
    """A bar of so many trips, or else only a clock. It ticks between updates too."""
    from tqdm import tqdm

    def tick() -> None:
        while not done.wait(1):
            bar.refresh()

    # Left to measure a terminal that states no size, tqdm shows nothing.
    width, done = (shutil.get_terminal_size().columns or 80) - 1, threading.Event()
    layout = None if trips else "{desc}: {elapsed}"
    with tqdm(
        desc=doing,
        total=trips,
        unit=" trips",
        bar_format=layout,
        ncols=width,
        nrows=24,
        disable=None,
        leave=False,
    ) as bar:
        clock = threading.Thread(target=tick, daemon=True)
        clock.start()
        try:
            yield bar
        finally:
            done.set()
            clock.join()


def counted(batches: Iterable["Trips"], bar: Any) -> Iterator["Trips"]:
    for batch in batches:
        bar.update(len(batch))
        yield batch
