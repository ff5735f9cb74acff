"""Reading a city's simulated map and Japan's: whole through the API, and round some trips by command."""

from collections.abc import Iterator

from ..inputs import CITY, Setup
from ..measuring import Results, call, command, timed
from ..rows import Row
from .features import warm_up

TRIPS = 1000


def run(setup: Setup) -> Iterator[Row]:
    warm_up(setup)
    for region in dict.fromkeys([CITY, setup.nation]):
        network, trips = setup.simulated_map(region), setup.simulated(region, TRIPS)
        whole = call(read, network)
        yield Row(f"{region}: read and index it all, API", whole, f"{whole.results.get('links', 0):,} links")
        counting = command("volumes", trips, "--network", network, "-o", setup.scratch("maps") / "links.csv")
        yield Row(f"{region}: `volumes` of {TRIPS:,} trips, command", counting)


def read(path: str) -> Results:
    from trajflow_core.network import read_network

    seconds, graph = timed(lambda: read_network(path).graph)
    return {"seconds": seconds, "links": len(graph.length)}
