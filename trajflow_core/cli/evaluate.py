"""Score generated trips against real ones."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import TrajFlowError
from ..runtime.atomic import replacing
from .flags import as_flag
from .options import add_profile_option, add_reading_options, reading_options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("real", metavar="REAL", help="real trips that the model was not trained on")
    parser.add_argument("generated", metavar="GENERATED", help="generated trips")
    parser.add_argument(
        "--train", metavar="TRIPS", help="the training trips, to compare with other real trips and replay"
    )
    parser.add_argument(
        "--network", type=Path, metavar="FILE", help="a map, to compare with the fastest paths on it"
    )
    add_profile_option(parser)
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")
    add = parser.add_argument_group("a report to share").add_argument
    add("--html", type=Path, metavar="REPORT", help="also write scores, maps and histograms as one page")
    add(
        "--epsilon",
        type=float,
        default=2,
        help="of the noise in its maps and histograms, for each person; lower is safer (default: 2)",
    )
    add(
        "--min-people",
        type=int,
        default=3,
        metavar="N",
        help="leave out places and bins whose noisy count of people is lower (default: 3)",
    )
    add("--include-real-trips", action="store_true", help="no noise, and the trips too: not for sharing")
    add_reading_options(parser)


def run(arguments: Namespace) -> None:
    from ..evaluation import evaluate
    from ..files import read_dataset

    if arguments.html:
        from ..evaluation.html.comparison import check_options, comparison_html

        if arguments.html.suffix.lower() not in (".html", ".htm"):
            raise TrajFlowError(f"End the report's name in .html, unlike {arguments.html}.")
        check_options(arguments.epsilon, arguments.min_people)
    options = reading_options(arguments) | {"network": arguments.network}
    real, generated = read_dataset(arguments.real, **options), read_dataset(arguments.generated)
    report = evaluate(real, generated, arguments.train, profiles=dict(arguments.profiles), **options)
    print(report.to_json(as_flag) if arguments.json else report.spelled(as_flag))
    if arguments.html:
        shown = {name: getattr(arguments, name) for name in ("epsilon", "min_people", "timezone")}
        page = comparison_html(
            real, generated, {"generated": report}, real_trips=arguments.include_real_trips, **shown
        )
        with replacing(arguments.html) as scratch:
            scratch.write_text(page, encoding="utf-8")
        print(f"Wrote {arguments.html}.", file=sys.stderr)
