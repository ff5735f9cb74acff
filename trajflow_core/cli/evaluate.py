"""Score generated trips against real ones."""

from argparse import ArgumentParser, Namespace

from .options import add_reading_options, reading_options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("real", metavar="REAL", help="real trips that the model was not trained on")
    parser.add_argument("generated", metavar="GENERATED", help="generated trips")
    parser.add_argument(
        "--train", metavar="TRIPS", help="the training trips, to compare with other real trips and replay"
    )
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")
    add_reading_options(parser)


def run(arguments: Namespace) -> None:
    from .. import evaluate, read_trips

    options = reading_options(arguments)
    real, generated = read_trips(arguments.real, **options), read_trips(arguments.generated)
    train = read_trips(arguments.train, **options) if arguments.train else None
    report = evaluate(real, generated, train)
    print(report.to_json() if arguments.json else report)
