"""Make the paper's tables and figures on your trips, with an equal time budget for each recipe."""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from ..errors import TrajFlowError
from .flags import as_flag
from .options import add_reading_options, reading_options
from .train import add_settings_option


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        nargs="*",
        type=Path,
        metavar="FILES",
        help="trips or logs; none, to assemble FOLDER's results",
    )
    add("-o", "--output", required=True, type=Path, metavar="FOLDER", help="repeat the command to resume")
    add("--test", type=Path, metavar="FILE", help="test trips (default: a split by person and day)")
    add("--region", action="append", help="a name, SOUTH,WEST,NORTH,EAST or all (default); repeat as needed")
    add("--recipes", metavar="A,B", help="names between commas (default: every recipe)")
    add("--minutes", type=float, default=10, help="to train each recipe in each region (default: 10)")
    add("--width", type=int, help="base channels of the research recipes (default: the paper's 128)")
    add_settings_option(parser, "change a setting of every research recipe; repeat as needed")
    add("--test-trips", type=int, default=1000, metavar="N", help="at most, in each region (default: 1000)")
    add("--seed", type=int, default=0, help="for the split, training and generating (default: 0)")
    add("--epsilon", type=float, help="protect the default recipes at this epsilon (default: no privacy)")
    add("--min-people", type=int, default=3, metavar="N", help="for protected recipes (default: 3)")
    add("--jobs", type=int, default=1, metavar="N", help="to run at once, dividing the cores (default: 1)")
    add("--no-report", action="store_true", help="write the CSV tables but not the HTML report")
    add_reading_options(parser)


def run(arguments: Namespace) -> None:
    from ..model import RECIPES
    from ..paper.reproduction import assemble, reproduce
    from ..paper.reproduction.experiment import ALL_TRIPS

    log, failures = partial(print, file=sys.stderr), []
    if arguments.files:
        failures = reproduce(
            arguments.files,
            arguments.output,
            test=arguments.test,
            regions=arguments.region or [ALL_TRIPS],
            recipes=arguments.recipes.replace(",", " ").split() if arguments.recipes else list(RECIPES),
            settings=dict(arguments.settings)
            | ({} if arguments.width is None else {"width": arguments.width}),
            log=log,
            **{
                name: getattr(arguments, name)
                for name in ("minutes", "test_trips", "seed", "epsilon", "min_people", "jobs")
            },
            **reading_options(arguments),
        )
    for failure in failures:
        log(failure.spelled(as_flag))
    names = [f"{name}.csv" for name in assemble(arguments.output, report=not arguments.no_report)]
    log(f"Wrote {', '.join(names + ['report.html'] * (not arguments.no_report))} in {arguments.output}.")
    if failures:
        raise TrajFlowError(f"{len(failures)} of the jobs failed. Repeat the command to try them again.")
