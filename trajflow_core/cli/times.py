"""Tabulate a model's travel times between zones or points, by mode and hour."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from .options import add_scheduler_option
from .progress import trips_done
from .study_options import add_study_options, study_options
from .writing_options import print_advice


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model folder, or central-tokyo, tokyo-metropolis or japan")
    add(
        "places",
        type=Path,
        metavar="PLACES",
        help="named polygons or points, or a table of name, lat and lon",
    )
    add_study_options(parser, ".csv or .parquet")
    add("-n", "--n", type=int, default=20, help="trips for each row (default: %(default)s)")
    add(
        "--encoding", help="of the text in PLACES, such as gbk (default: UTF-8, UTF-16, Shift-JIS or Western)"
    )
    add_scheduler_option(parser)


def run(arguments: Namespace) -> None:
    from ..files.exports.layers import check_layer_output
    from ..planning import travel_times

    check_layer_output(arguments.output, False, arguments.overwrite)
    options = study_options(arguments) | {"dates": arguments.date, "encoding": arguments.encoding}
    with trips_done("Generating") as progress:
        times = travel_times(arguments.model, arguments.places, progress=progress, **options)
    times.write(arguments.output, overwrite=arguments.overwrite)
    print(f"Wrote {len(times.table):,} travel times to {arguments.output}.", file=sys.stderr)
    print_advice(times.advice)
