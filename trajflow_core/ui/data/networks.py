"""Trying a network's file on some trips, so that a wrong one is refused before it is kept or trained on."""

from uuid import uuid4

from ...geo import earth
from ...network import read_network
from ..basemap import Streets, streets_on
from ..choices import ChosenData, cached
from ..uploads import Source, on_disk, version_of

MOST_FIXES = 20_000  # round which the map is read


def streets_near(data: ChosenData, network: Source) -> Streets:
    return _streets(data, version_of(network), network)


@cached("Reading the network…", entries=2)
def _streets(data: ChosenData, version: int, _network: Source) -> Streets:
    some = slice(None, None, len(data.trips.lat) // MOST_FIXES + 1)
    with on_disk(_network) as (path,):
        network = read_network(path, earth.to_plane(data.trips.lat[some], data.trips.lon[some]))
    return streets_on(network, uuid4().hex)
