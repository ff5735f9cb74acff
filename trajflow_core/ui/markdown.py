"""Text as Streamlit's Markdown."""

import re

NOT_FOR_SHARING = ":red-badge[Not for sharing]"


def escaped(text: str) -> str:
    """Markdown that shows as the text itself, so that a name cannot become an image or a style."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)


def duration_text(minutes: float) -> str:
    """Such as 40 min, or 15 h 45 min."""
    hours, rest = divmod(abs(round(minutes)), 60)
    return "-" * (round(minutes) < 0) + (f"{hours:,} h {rest} min" if hours else f"{rest} min")
