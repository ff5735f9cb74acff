"""Download a public data set and prepare its trips."""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", choices=["geolife", "porto"])


def run(arguments: Namespace) -> None:
    raise NotImplementedError
