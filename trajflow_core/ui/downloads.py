"""Files for the user, each made from what the controls hold at the moment of the click.

Streamlit's own button gives the file of the page's last run, which knows nothing of a field that was typed
in since. So the visible button starts a run, and that run makes the file and has the browser fetch it.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import streamlit as st

from ..errors import Advice
from ..model.card import Card
from .markdown import NOT_FOR_SHARING
from .memory import run_script

CLICK = """<script>
(function click() {{
    const button = document.querySelector(".st-key-{key} button");
    if (!button) return document.getElementById("{key}") && setTimeout(click, 50);
    if (window.fetched !== "{key}") button.click();
    window.fetched = "{key}";
}})();
</script><span id="{key}"></span>"""

Writer = Callable[[Path], object]  # it may return a list of warnings


def offer_download(label: str, name: str, write: Writer, badge: str, primary: bool = True) -> list[Advice]:
    """A button, with a badge that says whether the file may be shared. Returns warnings about the file."""
    with st.container(width="content", gap="xxsmall"):
        st.markdown(badge)
        if not st.button(label, f"button {label}", type="primary" if primary else "secondary"):
            return []
        with st.spinner("Writing…"), TemporaryDirectory() as folder:
            advice = write(path := Path(folder, name))
            send(name, path.read_bytes())
    return advice if isinstance(advice, list) else []


def send(name: str, content: bytes) -> None:
    key = f"file-{uuid4().hex}"  # the page's style hides it
    st.download_button(name, content, name, key=key, on_click="ignore")
    run_script(CLICK.format(key=key))


def badge_of(card: Card, notes: Mapping[str, str] | None = None) -> str:
    """For a model, or for a file that was made with it and has these notes."""
    if card.not_for_sharing or "not_for_sharing" in (notes or {}):
        return NOT_FOR_SHARING
    if card.protected and (notes is None or "protected" in notes):
        return f":green-badge[Protected: epsilon {card.epsilon:g}]"
    return ":orange-badge[Simulated]" if notes is None or "simulated" in notes else ":gray-badge[Generated]"


def marked_name(stem: str, notes: Mapping[str, str], ending: str) -> str:
    """A file's name that says what its notes do."""
    warning = "_not_for_sharing" * ("not_for_sharing" in notes)
    origin = next((f"{note}_" for note in ("simulated", "generated") if note in notes), "")
    return f"{origin}{stem}{warning}.{ending}"
