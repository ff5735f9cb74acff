"""When a traveller is where on a route, and what their GPS makes of it."""

from .pace import Pace
from .wander import wander

__all__ = ["Pace", "wander"]
