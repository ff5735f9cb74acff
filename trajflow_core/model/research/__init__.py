"""The paper's recipe, its ablations and its baselines: one generator, under different settings.

settings -> space (normalisation, harmonizer) -> conditions -> objective over a backbone -> recipe
"""

from .recipe import ResearchRecipe
from .settings import ResearchSettings

__all__ = ["ResearchRecipe", "ResearchSettings"]
