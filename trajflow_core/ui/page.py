"""What every page has: links to the others, the user's choices, and messages in place of tracebacks."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st

from ..errors import TrajFlowError
from ..runtime.bundled import bundled
from .choices import CHOOSABLE, Choices, ask_choices
from .controls import message_of
from .markdown import escaped

STYLE = """<style>
[data-testid=stMainBlockContainer] { padding: 3.6rem 2rem 1rem }
[data-testid=stSidebarHeader] { height: 2.5rem; margin: 0 }
[data-testid=stSidebarUserContent] { padding-bottom: 1rem }
[data-testid=stMetricValue] { font-size: 1.5rem }
</style>"""


class NeedsInput(Exception):
    """Nothing is wrong, but there is nothing to show until the user does what the message says."""


@contextmanager
def page(title: str, uses: Collection[str] = tuple(CHOOSABLE)) -> Iterator[Choices]:
    """`uses` says which of the data, region and model the sidebar offers."""
    st.set_page_config(page_title=f"{title} · TrajFlow", layout="wide")
    st.html(STYLE)
    with st.sidebar:
        st.header("TrajFlow")
        choices = ask_choices(uses)
    with st.container(horizontal=True):
        for name in pages():
            link(name, choices)
    with messages():
        yield choices
    st.sidebar.toggle(
        "Online street tiles",
        key="tiles",
        persist_state="session",
        help="Fetches a street map from tile.openstreetmap.org, which then sees which places you look at.",
    )


def pages() -> dict[str, Path]:
    return {path.stem.partition("_")[2]: path for path in sorted(bundled("pages").glob("*_*.py"))}


def link(name: str, choices: Choices, label: str | None = None) -> None:
    st.page_link(pages()[name], label=label or name, query_params=choices.names)


@contextmanager
def messages() -> Iterator[None]:
    """End the block with a message if the user has something to do or to mend."""
    try:
        yield
    except NeedsInput as hint:
        st.info(escaped(str(hint)))
    except (TrajFlowError, OSError) as error:
        st.error(escaped(message_of(error)))


def ask_view(*views: str) -> str:
    """Like tabs, but only the chosen view is worked out. `choose(view=...)` opens one."""
    key = " or ".join(views)
    if st.session_state.get("chosen view") in views:
        st.session_state[key] = st.session_state.pop("chosen view")
    st.session_state.setdefault(key, views[0])
    return st.segmented_control(options=views, required=True, label_visibility="collapsed", **persistent(key))


def persistent(label: str) -> dict:
    """The label and key of a widget that keeps its value across pages."""
    return {"label": label, "key": label, "persist_state": "session"}
