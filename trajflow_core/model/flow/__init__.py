"""Flow matching: one flow draws a trip's length and speed, and a second its shape."""

from .flow import Curves, Flow, Steering
from .length_speed import LengthSpeedFlow
from .settings import FlowSettings

__all__ = ["Curves", "Flow", "FlowSettings", "LengthSpeedFlow", "Steering"]
