"""Measure how much of your trips each of the seven harmonizers loses, against K."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .options import add_reading_options, reading_options


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILES", help="files or folders of trips or logs")
    add("-k", type=int, action="append", help="points to keep; repeat as needed (default: 5, 10, 20 and 30)")
    add("--trips", type=int, metavar="N", help="measure a fixed sample of at most so many (default: 2000)")
    add("--json", action="store_true", help="print one record per method and K as JSON")
    add_reading_options(parser)


def run(arguments: Namespace) -> None:
    from ..evaluation.compression import KS, TRIPS_MEASURED, compression

    limit = TRIPS_MEASURED if arguments.trips is None else arguments.trips
    table = compression(arguments.files, arguments.k or KS, limit, **reading_options(arguments))
    if arguments.json:
        print(table.to_json(orient="records", indent=2))
    else:
        print("Kilometres from a trip to its reconstruction: means, then medians. Lower is better.")
        print(table.to_string(index=False, float_format="{:.4f}".format))
