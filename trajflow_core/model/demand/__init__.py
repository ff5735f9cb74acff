"""Who travels where, how and when."""

from .demand import Demand
from .settling import Plan, Settler

__all__ = ["Demand", "Plan", "Settler"]
