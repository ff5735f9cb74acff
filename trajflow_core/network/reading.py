"""From a map's file to a Network."""

from pathlib import Path

import numpy as np

from ..errors import Option, TrajFlowError
from .area import Area
from .network import Network


def read_network(path: str | Path, near: np.ndarray | None = None) -> Network:
    """Read a map of streets and railways.

    Args:
        path: an OpenStreetMap extract (.osm.pbf or .osm), or a file of lines that GeoPandas reads.
        near: points of the plane, one every few km of the trips. Only the ways round them are kept.

    Example:
        >>> read_network("helsinki.osm.pbf").to_geopandas().explore("road_class")
    """
    from .layers import read_layers
    from .osm import format_of, read_osm
    from .ways import network_of

    path = check_network_file(path)
    read = read_osm if format_of(path) else read_layers
    try:
        ways = read(path, None if near is None else Area(near))
        if len(ways.node) <= len(ways.table):
            where = "." if near is None else " near these trips. Is it a map of another place, or empty?"
            raise TrajFlowError(f"This holds no street or railway{where}", Option("network"))
    except TrajFlowError as error:
        raise TrajFlowError(f"{path}: {error.text}", *error.options) from None
    return network_of(ways)


def check_network_file(path: str | Path) -> Path:
    """A local path, since the libraries would fetch an address."""
    if not (found := Path(path).expanduser().absolute()).exists():
        raise TrajFlowError(f"There is no network file {path}.", Option("network"))
    return found
