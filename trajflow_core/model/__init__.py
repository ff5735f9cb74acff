"""Training models, storing them, and generating trips from them."""

from .model import SHIPPED, Model, load_model
from .recipes import RECIPES
from .runs import Progress
from .splitting import held_out
from .training import train

__all__ = ["RECIPES", "SHIPPED", "Model", "Progress", "held_out", "load_model", "train"]
