"""Measure what a model gives away about the people whom it learned from."""

from argparse import ArgumentParser, Namespace

from .options import add_reading_options, reading_options


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model's folder, or a file of generated trips")
    add("train", metavar="TRAIN", help="the trips that the model was trained on")
    add("holdout", metavar="HOLDOUT", help="trips of other people, none of whom is in TRAIN")
    add("--json", action="store_true", help="print every figure as JSON")
    add_reading_options(parser)


def run(arguments: Namespace) -> None:
    from .. import audit

    result = audit(arguments.model, arguments.train, arguments.holdout, **reading_options(arguments))
    print(result.to_json() if arguments.json else result)
