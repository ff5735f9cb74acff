"""Flow matching: one flow draws a trip's length and speed, and a second its shape."""

from .flow import Curves, Flow, FlowSettings, Steering
from .length_speed import LengthSpeedFlow

__all__ = ["Curves", "Flow", "FlowSettings", "LengthSpeedFlow", "Steering"]
