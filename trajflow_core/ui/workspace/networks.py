"""The map that a data set or a run is given, and the stations that it names."""

import shutil
from pathlib import Path
from typing import IO

import osmium
import pandas as pd

from ...network.osm import format_of
from ...network.reading import check_network_file
from . import home

SUBFOLDER = "network"  # for a copy

NetworkFile = Path | IO[bytes] | None  # one on this computer, or an upload with a name


def keep(network: NetworkFile, folder: Path) -> str | None:
    """Its path from the folder. A file of the user's own may be large, and is not copied."""
    if network is None:
        return None
    if isinstance(network, Path) and not check_network_file(network).is_relative_to(home() / "data"):
        return str(network)
    (copy := folder / SUBFOLDER / Path(network.name).name).parent.mkdir()  # its ending tells its format
    if isinstance(network, Path):
        shutil.copyfile(network, copy)
    else:
        network.seek(0)
        copy.write_bytes(network.read())
    return copy.relative_to(folder).as_posix()


def stations_in(path: Path) -> pd.DataFrame:
    """Name, lat and lon of an OpenStreetMap file's railway stations, under their local and English names."""
    rows = []
    if format := format_of(path):
        nodes = osmium.FileProcessor(osmium.io.File(str(path), format), osmium.osm.NODE)
        for node in nodes.with_filter(osmium.filter.TagFilter(("railway", "station"), ("railway", "halt"))):
            names = dict.fromkeys(filter(None, map(node.tags.get, ("name", "name:en"))))
            rows += [(name, node.lat, node.lon) for name in names]  # type: ignore[union-attr]
    return pd.DataFrame(rows, columns=["name", "lat", "lon"])
