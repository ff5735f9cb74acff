"""A public map of streets and railways: reading one, matching trips to it, and routing on it.

osm, layers -> ways -> Network -> graph -> search -> matching, routing, fastest -> Routes
"""

from .network import Network
from .reading import read_network

__all__ = ["Network", "read_network"]
