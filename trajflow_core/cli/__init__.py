"""The command line: argument handling only. Each command imports its work when it runs."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from ..errors import TrajFlowError

# Each is a module here, with a docstring for its help, `add_arguments(parser)` and `run(arguments)`.
COMMANDS = ("prepare", "train", "generate", "evaluate", "compress", "reproduce", "simulate", "fetch", "app")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="trajflow", description="Learn from private GPS logs and generate pseudo trips to share."
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f".{name}", __name__)
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    arguments = parser.parse_args(argv)
    try:
        arguments.run(arguments)
    except (TrajFlowError, OSError) as error:
        print(f"trajflow: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
