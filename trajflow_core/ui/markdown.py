"""Text as Streamlit's Markdown."""

import re

NOT_FOR_SHARING = ":red-badge[Not for sharing]"


def escaped(text: str) -> str:
    """Markdown that shows as the text itself, so that a name cannot become an image or a style."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)
