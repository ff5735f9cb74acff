"""The pieces that the app's pages lay out. No other part of the package imports Streamlit."""

from .journey import ask_journey, generate, move_ends
from .map import draw_map
from .models import choose_model, describe_model
from .page import messages, page
from .results import offer_download, summarise

__all__ = [
    "ask_journey",
    "choose_model",
    "describe_model",
    "draw_map",
    "generate",
    "messages",
    "move_ends",
    "offer_download",
    "page",
    "summarise",
]
