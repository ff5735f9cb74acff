"""Streets learned from the traces themselves: counting visits to cells, and routing over them."""

from .atlas import Atlas
from .routing import AtlasRouter

__all__ = ["Atlas", "AtlasRouter"]
