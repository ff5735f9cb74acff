"""Flow matching, and the default recipe's networks."""

from .flow import Curves, Flow, FlowSettings
from .places import shared_places

__all__ = ["Curves", "Flow", "FlowSettings", "shared_places"]
