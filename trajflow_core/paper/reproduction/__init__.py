"""The paper's tables and figures, on any trips.

    experiment (what to run, and its folder) -> running -> a job for each region and recipe -> tables -> html

Jobs leave small results, from which `assemble` works without the data or the models.
"""

from .assembly import assemble
from .running import reproduce

__all__ = ["assemble", "reproduce"]
