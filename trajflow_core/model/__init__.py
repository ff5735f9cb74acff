"""A trained model: its parts, its folder, and generating trips from it."""

from .model import SHIPPED, Model, load_model
from .recipes import RECIPES
from .splits import held_out

__all__ = ["RECIPES", "SHIPPED", "Model", "held_out", "load_model"]
