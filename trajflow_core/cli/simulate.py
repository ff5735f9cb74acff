"""Make simulated Japanese trips, to try things without real data."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import TrajFlowError
from .progress import counted, progress
from .writing_options import add_writing_options, print_advice, writing_options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-n", type=int, default=10_000, help="how many trips (default: %(default)s)")
    parser.add_argument(
        "--region",
        default="japan",
        help="central-tokyo, tokyo-metropolis, japan (the default) or SOUTH,WEST,NORTH,EAST",
    )
    parser.add_argument("--seed", type=int, default=0, help="the same seed gives the same trips")
    parser.add_argument(
        "--network", type=Path, metavar="OUT.osm.pbf", help="also write the simulated streets and railways"
    )
    add_writing_options(parser)


def run(arguments: Namespace) -> None:
    from ..files import check_output, write_trips
    from ..simulation import simulate_batches, simulate_network
    from ..simulation.osm import check_network_output

    check_output(arguments.output, generated=True, **writing_options(arguments))
    if arguments.network:
        if arguments.network.resolve() == arguments.output.resolve():
            raise TrajFlowError("The trips and the network need a file each.")
        check_network_output(arguments.network, arguments.overwrite)
    trips = simulate_batches(arguments.n, arguments.seed, arguments.region)
    with progress("Simulating", arguments.n) as bar:
        advice = write_trips(counted(trips, bar), arguments.output, **writing_options(arguments))
    print(f"Wrote {arguments.n:,} simulated trip{'s' * (arguments.n != 1)} to {arguments.output}.")
    if arguments.network:
        simulate_network(arguments.network, arguments.region, overwrite=arguments.overwrite)
        print(f"Wrote their streets and railways to {arguments.network}.")
    print_advice(advice)
