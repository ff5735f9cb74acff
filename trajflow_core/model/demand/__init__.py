"""Who travels where, how and when."""

from .demand import Demand
from .settling import Plan, settle

__all__ = ["Demand", "Plan", "settle"]
