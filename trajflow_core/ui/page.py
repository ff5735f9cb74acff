"""What every page has: links to the others, the user's choices, and messages in place of tracebacks."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st

from ..errors import Advice, TrajFlowError
from ..runtime.bundled import bundled
from .choices import CHOOSABLE, Choices, ask_choices
from .controls import in_app_words, message_of
from .markdown import escaped
from .memory import ask, remembered, remembering

STYLE = """<style>
[data-testid=stHeader] { height: 2.75rem; min-height: 0 }
[data-testid=stMainBlockContainer] { padding: 3.25rem 2rem 1rem }
[data-testid=stSidebarHeader] { height: 2.25rem; margin: 0 }
[data-testid=stSidebarUserContent] { padding-bottom: 1rem }
[data-testid=stMetricValue] { font-size: 1.5rem }
[data-testid=stElementContainer]:has(.no-room), [class*=st-key-file-] { display: none }
</style>"""


class NeedsInput(Exception):
    """Nothing is wrong, but there is nothing to show until the user does what the message says."""


@contextmanager
def page(title: str, uses: Collection[str] = tuple(CHOOSABLE)) -> Iterator[Choices]:
    """`uses` says which of the data, region and model the sidebar offers."""
    st.set_page_config(page_title=f"{title} · TrajFlow", layout="wide")
    st.html(STYLE)
    with remembering(title):
        with st.sidebar:
            st.header("TrajFlow")
            choices = ask_choices(uses)
        with st.container(horizontal=True, gap="xsmall"):
            for name in pages():
                link(name, choices)
        with messages():
            yield choices
        hint = "Fetches a street map from tile.openstreetmap.org, which then sees which places you look at."
        ask(st.sidebar.toggle, "Online street tiles", False, "tiles", help=hint)


def pages() -> dict[str, Path]:
    found = {path.stem.partition("_")[2]: path for path in sorted(bundled("pages").glob("*_*.py"))}
    return found | {"Home": bundled("app.py")}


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


def show_advice(advice: list[Advice]) -> None:
    for each in advice:
        st.warning(escaped(in_app_words(each)))


def ask_view(*views: str) -> str:
    """Like tabs, but only the chosen view is worked out."""
    key = " or ".join(views)
    if remembered().get("next view") in views:
        remembered()[key] = remembered().pop("next view")
    return ask(
        st.segmented_control, key, views[0], options=views, required=True, label_visibility="collapsed"
    )


def open_view(view: str) -> None:
    """In the next run of the page that has it."""
    remembered()["next view"] = view
