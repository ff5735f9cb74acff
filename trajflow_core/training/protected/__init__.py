"""Learning the default recipe with a guarantee.

trips -> queries (the only code that sees them) -> noisy histograms -> estimates -> a teacher -> the flow
"""

from .learning import PublicInputs, TooFewPeopleError, learn_protected
from .queries import Queries

__all__ = ["PublicInputs", "Queries", "TooFewPeopleError", "learn_protected"]
