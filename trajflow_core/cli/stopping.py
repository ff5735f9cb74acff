"""Signals to stop, raised as exceptions, so that temporary files are removed as on Ctrl-C."""

import io
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Any


class Terminated(KeyboardInterrupt):
    """By `kill`, by the closing of the terminal, or on Windows by Ctrl-Break."""


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    def terminate(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_IGN)  # a second one must not cut the tidying short
        raise Terminated

    def hang_up(*_: object) -> None:
        for redirect in (redirect_stdout, redirect_stderr):  # writing to a closed terminal fails
            stack.enter_context(redirect(io.StringIO()))
        signal.raise_signal(signal.SIGTERM)  # for which the app's server has a handler of its own

    handlers: dict[str, Any] = {"SIGTERM": terminate, "SIGBREAK": terminate, "SIGHUP": hang_up}
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for name, handler in handlers.items():
                number = getattr(signal, name, None)  # only Windows has SIGBREAK, and it has no SIGHUP
                if number and signal.getsignal(number) == signal.SIG_DFL:  # nohup, for one, ignores SIGHUP
                    stack.callback(signal.signal, number, signal.signal(number, handler))
        yield
