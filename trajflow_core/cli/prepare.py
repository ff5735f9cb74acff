"""Turn GPS logs into clean trips, or convert trips to another format."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import Option, TrajFlowError
from .flags import as_flag
from .options import add_reading_options, add_scheduler_option, reading_options
from .progress import counted, progress
from .writing_options import add_writing_options, print_advice, writing_options

if TYPE_CHECKING:
    from ..files import Summary


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILES", help="files, folders or archives")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")
    parser.add_argument(
        "--network", type=Path, metavar="FILE", help="a map whose railways help to infer modes"
    )
    add_scheduler_option(parser)
    add_reading_options(parser)
    add_writing_options(parser)


def run(arguments: Namespace) -> None:
    from ..files import NoTripsError, check_output, prepare_batches, write_trips
    from ..files.options import ReadingOptions

    output, options = arguments.output, reading_options(arguments) | {"network": arguments.network}
    if arguments.network and not ReadingOptions.of(options).infers_modes:
        raise TrajFlowError(
            "Here a map serves only to infer modes.", Option("modes", "infer"), Option("modes_from")
        )
    check_output(output, **writing_options(arguments))
    try:
        with progress("Reading"):
            trips, summary = prepare_batches(
                arguments.files, exclude=output, scheduler=arguments.scheduler, **options
            )
    except NoTripsError as error:
        report(error.summary, arguments.json)
        raise
    with progress("Writing", summary.trips) as bar:
        advice = write_trips(counted(trips, bar), output, **writing_options(arguments))
    print_advice(advice)
    report(summary, arguments.json)


def report(summary: "Summary", as_json: bool) -> None:
    text = json.dumps(summary.to_dict(as_flag), indent=2) if as_json else summary.spelled(as_flag)
    encoding = sys.stdout.encoding or "utf-8"  # a console's may lack the letters of a column's name
    print(text.encode(encoding, "backslashreplace").decode(encoding))
