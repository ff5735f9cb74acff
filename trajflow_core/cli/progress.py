"""Progress bars, shown only on a terminal."""

import shutil
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..data.trips import Trips


@contextmanager
def progress(doing: str, trips: int | None = None) -> Iterator[Any]:
    """A bar of so many trips, or else only a clock."""
    with _bar(
        desc=doing, total=trips, unit=" trips", bar_format=None if trips else "{desc}: {elapsed}"
    ) as bar:
        yield bar


@contextmanager
def trips_done(doing: str) -> Iterator[Callable[[int, int], None]]:
    """A bar of trips whose number is not known yet. Yields `show(trips done, trips in all)`."""

    def show(done: int, trips: int) -> None:
        bar.total = trips
        bar.update(done - bar.n)

    with _bar(desc=doing, unit=" trips") as bar:
        yield show


@contextmanager
def time_budget(doing: str, seconds: float) -> Iterator[Callable[[float, float, str], None]]:
    """A bar of seconds. Yields `show(seconds spent, seconds allowed, note)`."""

    def show(spent: float, allowed: float, note: str) -> None:
        left = bar.format_interval(max(0, allowed - spent))
        bar.set_description_str(f", at most {left} left" + (f", {note}" if note else ""), refresh=False)
        bar.update(min(spent, allowed) - bar.n)

    with _bar(total=seconds, bar_format=doing + " {bar} {elapsed} spent{desc}") as bar:
        yield show


@contextmanager
def _bar(**options: Any) -> Iterator[Any]:
    """A tqdm bar whose clock ticks between updates too."""
    from tqdm import tqdm

    def tick() -> None:
        while not done.wait(1):
            bar.refresh()

    # Left to measure a terminal that states no size, tqdm shows nothing.
    width, done = (shutil.get_terminal_size().columns or 80) - 1, threading.Event()
    with tqdm(ncols=width, nrows=24, disable=None, leave=False, **options) as bar:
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
