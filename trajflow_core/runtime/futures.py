"""Keeping only a few futures under way."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any


def in_order(futures: Iterable[Any], ahead: Callable[[], int]) -> Iterator[Any]:
    """The same futures, each held back until `ahead()` more have been started."""
    waiting: deque[Any] = deque()
    for future in futures:
        waiting.append(future)
        while len(waiting) > ahead():
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()
