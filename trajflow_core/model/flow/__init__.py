"""Flow matching, and the default recipe's networks."""

from .flow import Curves, Flow, FlowSettings

__all__ = ["Curves", "Flow", "FlowSettings"]
