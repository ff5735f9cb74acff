"""Turn GPS logs into clean trips, or convert trips to another format."""

from argparse import ArgumentParser, Namespace

from .options import add_reading_options, add_writing_options, reading_options, writing_options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILES", help="files or folders of GPS logs or trips")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")
    add_reading_options(parser)
    add_writing_options(parser)


def run(arguments: Namespace) -> None:
    from ..files import read_trips, write_trips

    trips = read_trips(arguments.files, **reading_options(arguments))
    write_trips(trips, arguments.output, **writing_options(arguments))
