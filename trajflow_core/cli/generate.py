"""Generate pseudo trips from a model."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import Option, TrajFlowError
from .options import add_reading_options, add_scheduler_option, reading_options
from .overwriting import check_overwriting
from .progress import counted, progress
from .study_options import add_scenario_options
from .writing_options import add_writing_options, print_advice, writing_options

if TYPE_CHECKING:
    from ..data.requests import Requests
    from ..data.trips import Trips
    from ..files.demand.zones import Zones
    from ..model import Model

FOR_LIKE = ("dates", "where", "modes", "modes_from")  # reading options that look like options of generating
HOW = ("seed", "interval", "steps", "guidance", "scheduler", "close")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="a model folder, or central-tokyo, tokyo-metropolis or japan"
    )
    what = parser.add_argument_group("what to generate")
    what.add_argument(
        "-n", "--n", type=int, help="how many trips: alone, a whole population; else for each request"
    )
    source = what.add_mutually_exclusive_group().add_argument
    source("--origin", metavar="LAT,LON|ZONE", help="where one journey begins")
    what.add_argument("--destination", metavar="LAT,LON|ZONE", help="and where it ends")
    source("--requests", type=Path, metavar="FILE", help="a table with one journey a row")
    source("--od-matrix", type=Path, metavar="FILE", help="numbers of trips between --zones")
    source(
        "--like",
        type=Path,
        metavar="TRIPS",
        help="for evaluation only: answer each real trip's id, ends, mode and departure. "
        "The output holds those real ends and times, so do not share it",
    )
    add = parser.add_argument_group("for trips that do not say").add_argument
    add("--mode", help="one of the model's modes (default: drawn)")
    add("--depart", metavar="TIME", help="08:30 or 07:00-09:00, perhaps after a date (default: drawn)")
    add("--duration", type=float, metavar="MIN", help="minutes, met exactly (default: drawn)")
    add = parser.add_argument_group("how").add_argument
    add_scenario_options(add)
    add("--interval", type=float, metavar="SECONDS", help="between fixes (default: the data's rhythm)")
    add("--steps", type=int, help="Euler steps of the flow (default: the recipe's own)")
    add(
        "--guidance",
        type=float,
        help="classifier-free guidance; 1 is none (default: chosen in training)",
    )
    parser.add_argument(
        "--links",
        type=Path,
        metavar="FILE",
        help="also write the network's links that each trip took, as .parquet or .csv",
    )
    add_scheduler_option(parser)
    add_writing_options(parser)
    add_reading_options(parser)


def run(arguments: Namespace) -> None:
    import pandas as pd

    from ..files import check_output, parse_departure, write_trips
    from ..files.batches import peek
    from ..files.exports.links import writing_links
    from ..model import load_model

    if not arguments.like and any(getattr(arguments, name) for name in FOR_LIKE):
        raise TrajFlowError(
            "The options that select or label trips as they are read need real trips to answer.",
            Option("date", None, "for the days to generate"),
            Option("mode", None, "for their mode"),
            Option("like", None, "to answer real trips"),
        )
    check_output(arguments.output, generated=True, **writing_options(arguments))
    model = load_model(arguments.model)
    if arguments.links:
        _check_links(arguments, model)
    timezone = None if model.card.hours_by_origin else model.timezone
    requests = _requests(arguments, model, timezone)
    print_advice([*requests.advice])
    if arguments.mode is not None:
        requests = requests.filled(mode=arguments.mode.strip())
    if arguments.depart is not None:
        requests = requests.filled(**parse_departure(arguments.depart, timezone))
    if arguments.duration is not None:
        if not arguments.duration > 0:
            raise TrajFlowError(
                f"The duration must be above zero, not {arguments.duration}.", Option("duration")
            )
        requests = requests.filled(duration=60 * arguments.duration)
    if arguments.n is not None:
        requests = requests.repeat(arguments.n)
    how = {name: getattr(arguments, name) for name in HOW}
    writing: dict[str, Any] = writing_options(arguments) | {"zones": _zones_of_output(arguments, requests)}
    batches, tables = model.stream(requests, dates=arguments.date, **how), []

    with progress("Generating", len(requests)) as bar, ExitStack() as stack:
        first, batches = peek(counted(batches, bar))
        add_links = arguments.links and stack.enter_context(
            writing_links(arguments.links.expanduser(), first, model.links_of)
        )

        def recorded() -> Iterator["Trips"]:
            """Keeps the links, and the numbers that `Model.advice` reads, and lets the fixes go."""
            for batch in batches:
                tables.append(batch.table.select_dtypes("number"))
                if add_links:
                    add_links(batch)
                yield batch

        advice = write_trips(recorded(), arguments.output, **writing)
    table = pd.concat(tables)
    print(f"Wrote {len(table):,} trip{'s' * (len(table) != 1)} to {arguments.output}.", file=sys.stderr)
    if arguments.close:
        from ..planning.results import ClosureEffect

        print(ClosureEffect.of(table, len(requests)), file=sys.stderr)
    print_advice([*model.advice(replace(first, table=table)), *advice])


def _zones_of_output(arguments: Namespace, requests: "Requests") -> "Path | Zones | None":
    """An OD table has the zones of the request, under the same names."""
    from ..files.demand.zones import read_zones

    if arguments.zones and requests.zones:
        return read_zones(arguments.zones, requests.zones, arguments.encoding)
    are_zoned = requests.rows[["origin_zone", "destination_zone"]].notna().all(axis=None)
    return dict(requests.zones) if are_zoned and arguments.mesh_level is None else arguments.zones


def _check_links(arguments: Namespace, model: "Model") -> None:
    from ..files import check_output
    from ..files.exports.links import check_links_name

    path = arguments.links.expanduser()
    if model.network is None:
        raise TrajFlowError("This model has no links.", Option("network", None, "when training"))
    if path.resolve() == arguments.output.expanduser().resolve():
        raise TrajFlowError("The trips and their links need a file each.")
    check_links_name(path)
    check_overwriting(Namespace(**vars(arguments) | {"output": path}))
    check_output(path, generated=True, overwrite=arguments.overwrite)


def requests_in_files(arguments: Namespace, timezone: str | None) -> "Requests":
    from ..files import read_od_matrix, read_requests

    options = {"encoding": arguments.encoding, "layer": arguments.layer}
    if arguments.od_matrix:
        return read_od_matrix(arguments.od_matrix, arguments.zones, **options)
    return read_requests(
        arguments.requests, timezone, arguments.zones, date_order=arguments.date_order, **options
    )


def _requests(arguments: Namespace, model: "Model", timezone: str | None) -> "Requests":
    from ..data.requests import Requests
    from ..data.trips import Trips
    from ..files import journey_request, stream_trips

    if (arguments.origin is None) != (arguments.destination is None):
        missing = "origin" if arguments.origin is None else "destination"
        raise TrajFlowError("A journey needs its two ends together.", Option(missing))
    if arguments.origin is not None:
        return journey_request(
            arguments.origin, arguments.destination, arguments.zones, encoding=arguments.encoding
        )
    if arguments.requests or arguments.od_matrix:
        return requests_in_files(arguments, timezone)
    if arguments.like:
        real = stream_trips(arguments.like, **reading_options(arguments))
        return Requests.like(Trips.concat([batch.ends for batch in real]))
    if arguments.n is None and arguments.date:
        if arguments.mode is not None or arguments.depart is not None:
            raise TrajFlowError(
                "A date alone gives all modes and hours.", Option("n", None, "for some of them")
            )
        return Requests.of(mode=[None]).repeat(model.population(arguments.date))
    if arguments.n is None:
        ways = {
            "n": "for a population",
            "date": "for all the trips of a day",
            "origin": "for a journey",
            "requests": "",
            "od_matrix": "",
            "like": "",
        }
        raise TrajFlowError("Say what to generate.", *(Option(name, None, why) for name, why in ways.items()))
    return Requests.of(mode=[None])
