"""What a model has learned of a network: how each mode likes each link, and how fast it goes there."""

from .link_model import LinkModel

__all__ = ["LinkModel"]
