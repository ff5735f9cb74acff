"""From a map's file to a Network."""

from pathlib import Path

import numpy as np

from ..errors import Option, TrajFlowError
from .area import Area
from .network import Network
from .ways import Ways, network_of


def read_network(path: str | Path, near: np.ndarray | None = None) -> Network:
    """Read a map of streets and railways.

    Args:
        path: an OpenStreetMap extract (.osm.pbf or .osm), or a file of lines that GeoPandas reads.
        near: points of the plane, one every few km of the trips. Only the ways round them are kept.

    Example:
        >>> read_network("helsinki.osm.pbf").to_geopandas().explore("road_class")
    """
    if (network := _read(path, None if near is None else Area(near), rails_only=False)) is None:
        where = "." if near is None else " near these trips. Is it a map of another place, or empty?"
        raise TrajFlowError(f"{path}: This holds no street or railway{where}", Option("network"))
    return network


def read_railways(path: str | Path) -> Network | None:
    """All of a map's railways, which are few even in a country; None if it has none."""
    return _read(path, None, rails_only=True)


def check_network_file(path: str | Path) -> Path:
    """A local path, since the libraries would fetch an address."""
    if not (found := Path(path).expanduser().absolute()).exists():
        raise TrajFlowError(f"There is no network file {path}.", Option("network"))
    return found


def _read(path: str | Path, area: Area | None, rails_only: bool) -> Network | None:
    from .osm import format_of, read_osm

    file = check_network_file(path)
    ways: Ways | None
    try:
        # The Overpass API names its XML "map" or "interpreter".
        if format_of(file) or (file.is_file() and file.suffix.lower() in ("", ".xml")):
            ways = read_osm(file, area, rails_only)
        else:
            from .layers import read_layers  # GeoPandas is slow to import

            ways = read_layers(file, area, rails_only)
    except TrajFlowError as error:
        raise TrajFlowError(f"{path}: {error.text}", *error.options) from None
    return network_of(ways) if ways and len(ways.node) > len(ways.table) else None
