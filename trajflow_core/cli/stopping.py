"""SIGTERM and SIGHUP raised as exceptions, so that temporary files are removed as on Ctrl-C."""

import io
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout


class Terminated(KeyboardInterrupt):
    """By `kill`, or by the closing of the terminal."""


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    def terminate(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a second one must not cut the tidying short
        raise Terminated

    def hang_up(*_: object) -> None:
        for redirect in (redirect_stdout, redirect_stderr):  # writing to a closed terminal fails
            stack.enter_context(redirect(io.StringIO()))
        signal.raise_signal(signal.SIGTERM)  # for which the app's server has a handler of its own

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for name, handler in {"SIGTERM": terminate, "SIGHUP": hang_up}.items():
                number = getattr(signal, name, None)  # Windows has no SIGHUP, and nohup ignores it
                if number and signal.getsignal(number) == signal.SIG_DFL:
                    stack.callback(signal.signal, number, signal.signal(number, handler))
        yield
