"""What every page has: its frame, and messages in place of tracebacks."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from ..errors import TrajFlowError


class NotYet(Exception):
    """Nothing is wrong, but there is nothing to show until the user does what the message says."""


@contextmanager
def page(title: str) -> Iterator[None]:
    st.set_page_config(page_title=title, layout="wide")
    st.html("<style>[data-testid=stMainBlockContainer] { padding: 3.5rem 2rem 1rem }</style>")
    with messages():
        yield


@contextmanager
def messages() -> Iterator[None]:
    """End the block with a message if the user has something to do or to mend."""
    try:
        yield
    except NotYet as hint:
        st.info(plain(str(hint)))
    except (TrajFlowError, OSError) as error:
        st.error(plain(str(error)))


def plain(text: str) -> str:
    """Markdown that shows as the text itself, so that a name cannot become an image or a style."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)
