"""A planner's answers: volumes on links or cells, fitted to counts and with roads closed, and travel times.

traffic -> visits -> calibration -> counting -> Volumes
"""

from .counting import volumes
from .results import Table, Volumes
from .skims import travel_times

__all__ = ["Table", "Volumes", "travel_times", "volumes"]
