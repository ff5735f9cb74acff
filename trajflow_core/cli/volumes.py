"""Count trips, vehicle-km and speeds on each road, fit them to counts, and close roads."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import TrajFlowError
from .options import add_profile_option, add_reading_options, add_scheduler_option, reading_options
from .progress import trips_done
from .study_options import add_study_options, study_options
from .writing_options import print_advice


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", nargs="+", metavar="MODEL|TRIPS", help="a model, or files of trips or logs")
    add_study_options(parser, ".gpkg, .geoparquet, .geojson or .csv")
    add = parser.add_argument_group("volumes").add_argument
    add("--by", action="append", default=[], choices=["mode", "hour"], help="a row for each; repeatable")
    add("--total", type=float, metavar="N", help="the trips that these stand for, in all modes and hours")
    add("--counts", type=Path, metavar="FILE", help="observed counts to fit, at points or on links")
    add("--cell", type=int, default=100, metavar="METRES", help="without a network (default: %(default)s)")
    add = parser.add_argument_group("of a model").add_argument
    add("-n", "--n", type=int, help="trips to generate (default: 100,000, or one for each request)")
    add("--requests", type=Path, metavar="FILE", help="a table of journeys, in place of its population")
    add("--od-matrix", type=Path, metavar="FILE", help="numbers of trips between zones, likewise")
    add("--zones", type=Path, metavar="FILE", help="polygons that zone names refer to (default: grid codes)")
    add = parser.add_argument_group("of trips").add_argument
    add("--network", metavar="FILE|MODEL", help="a map to match them to, or a model that has one")
    add_profile_option(parser)
    add_scheduler_option(parser)
    add_reading_options(parser)


def run(arguments: Namespace) -> None:
    from ..files.exports.layers import check_layer_output
    from ..planning import volumes
    from ..planning.traffic import as_model
    from .generate import requests_in_files
    from .overwriting import check_overwriting

    files = [Path(name) for name in arguments.source]
    check_overwriting(Namespace(**vars(arguments), files=files))
    check_layer_output(arguments.output, True, arguments.overwrite, files)
    model = as_model(arguments.source[0]) if len(files) == 1 else None
    options = reading_options(arguments) | study_options(arguments)
    options["dates"] = [*map(str, arguments.date or ()), *(arguments.dates or ())] or None
    if arguments.requests and arguments.od_matrix:
        raise TrajFlowError("Give requests or an OD matrix, not both.")
    if arguments.requests or arguments.od_matrix:
        timezone = model.timezone if model and not model.card.hours_by_origin else None
        options["requests"] = requests = requests_in_files(arguments, timezone)
        print_advice([*requests.advice])
        options |= {"layer": None, "date_order": None}  # they were for that file
    names = ("network", "by", "total", "counts", "cell")
    options |= {name: getattr(arguments, name) for name in names} | {"profiles": dict(arguments.profiles)}
    with trips_done("Counting") as progress:
        found = volumes(model or files, progress=progress, **options)
    found.write(arguments.output, overwrite=arguments.overwrite, sources=() if model else files)
    places = "links" if found.network else "cells"
    print(
        f"Wrote the volumes of {found.total:,.0f} trips to {arguments.output}, by {places}.", file=sys.stderr
    )
    for result in (found.fit, found.closure):
        if result is not None:
            print(result)
    print_advice(found.advice)
