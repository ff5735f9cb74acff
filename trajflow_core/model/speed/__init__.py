"""When a traveller is where on a route, and what their GPS makes of it."""

from .gps_noise import with_gps_noise
from .speed_model import SpeedModel

__all__ = ["SpeedModel", "with_gps_noise"]
