"""Who travels where, how and when."""

from .condition_sampler import ConditionSampler, Plan
from .demand import Demand

__all__ = ["ConditionSampler", "Demand", "Plan"]
