"""Who travels where, how and when."""

from .condition_sampler import Completed, ConditionSampler
from .demand import Demand

__all__ = ["Completed", "ConditionSampler", "Demand"]
