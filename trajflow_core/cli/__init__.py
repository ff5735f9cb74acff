"""The command line: argument handling only. Each command imports its work when it runs."""

import argparse
import io
import re
import sys
from collections.abc import Sequence
from importlib import import_module

from ..errors import TrajFlowError
from .flags import as_flag
from .overwriting import check_overwriting
from .stopping import Terminated, unwinding_on_signals

# Each is a module here, with a docstring for its help, `add_arguments(parser)` and `run(arguments)`.
COMMANDS = (
    "prepare",
    "train",
    "generate",
    "volumes",
    "times",
    "evaluate",
    "audit",
    "compress",
    "reproduce",
    "simulate",
    "fetch",
    "app",
)


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="trajflow", description="Learn from private GPS logs and generate pseudo trips to share."
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f".{name}", __name__)
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run, command=name)
    return parser.parse_args(_join_negative_coordinates(words))


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a pipe's code page lacks most characters
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
    with unwinding_on_signals():
        try:
            check_overwriting(arguments)
            arguments.run(arguments)
        except TrajFlowError as error:
            print(f"trajflow: {error.advice.spelled(as_flag)}", file=sys.stderr)
            return 1
        except OSError as error:
            print(f"trajflow: {error}", file=sys.stderr)
            return 1
        except KeyboardInterrupt as stop:
            print("trajflow: Stopped before finishing.", file=sys.stderr)
            return 143 if isinstance(stop, Terminated) else 130
    return 0


def _join_negative_coordinates(words: Sequence[str]) -> list[str]:
    """Join a value such as -33.9,151.2 to its option, or argparse would take it for another option."""
    joined: list[str] = []
    for word in words:
        if joined and re.match(r"-[\d.]+,", word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined
