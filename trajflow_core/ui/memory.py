"""What the user has entered in a browser tab. It outlasts a change of view or page, an error, and a reload.

Streamlit forgets a control as soon as it is not drawn, and everything on a reload. So each control is drawn
by `ask`, from a dictionary that belongs to the tab.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any
from uuid import uuid4

import streamlit as st

MOST_TABS = 8  # whose values wait for a reload
# A reload starts a new session, to which the tab names itself in a cookie that is set as it unloads.
COOKIE = "trajflow_tab"
SCRIPT = """<script>
document.cookie = "{cookie}=; path=/; max-age=0";
onpagehide = () => (document.cookie = "{cookie}={tab}; path=/; max-age=120; samesite=strict");
</script>"""

_tabs: dict[str, dict[str, Any]] = {}  # the most recently used comes last
_lock = Lock()


def remembered() -> dict[str, Any]:
    """By key. A control shows whatever is put under its key."""
    return st.session_state["remembered"]


def forget(prefix: str) -> None:
    for key in [key for key in remembered() if key.startswith(prefix)]:
        del remembered()[key]


@contextmanager
def remembering(page: str) -> Iterator[None]:
    """Surrounds each run of a page."""
    state = st.session_state
    with _lock:
        if "tab" not in state:
            reloaded = st.context.cookies.get(COOKIE)
            state["tab"] = reloaded if reloaded in _tabs else uuid4().hex
            state["remembered"], state["last values"] = _tabs.get(state["tab"], {}), {}
        _tabs.pop(state["tab"], None)
        _tabs[state["tab"]] = remembered()
        for old in list(_tabs)[:-MOST_TABS]:
            del _tabs[old]
    run_script(SCRIPT.format(cookie=COOKIE, tab=state["tab"]))
    # Edits are taken here, as a control that was edited may not be drawn again.
    for key, last in list(state["last values"].items()):
        if (value := state.get(key, last)) != last:
            remembered()[key] = state["last values"][key] = value
    if state.get("page") != page:
        state["page"], state["on screen"] = page, set()
    state["drawn"] = set()
    yield
    state["on screen"] = state["drawn"]


def ask(control: Callable[..., Any], label: str, default: Any, key: str = "", /, **options: Any) -> Any:
    """Draw a Streamlit control with what the user last gave it, or else the default.

    A value that the control does not offer just now, such as a mode that this model lacks, is kept for later.
    """
    state, key = st.session_state, key or label
    value = _offered(remembered().get(key, default), default, options)
    # The browser is told only of a change, as it may hold a newer edit.
    if key not in state["on screen"] or key not in state or state[key] != value:
        state[key] = value
    state["last values"][key] = value
    state["drawn"].add(key)
    state["on screen"].add(key)  # at once, as an edit may cut this run short
    if default is None:  # so that it can be emptied again
        options["index" if "options" in options else "value"] = None
    return control(label, key=key, **options)


def _offered(value: Any, default: Any, options: dict[str, Any]) -> Any:
    if "options" in options and not options.get("accept_new_options"):
        if isinstance(value, list):
            return [one for one in value if one in options["options"]]
        return value if value in options["options"] else default
    if isinstance(value, int | float) and value > options.get("max_value", value):
        return options["max_value"]
    return value


def run_script(script: str) -> None:
    """In the browser, once for each different text. It takes no room on the page."""
    st.html(f'<span class="no-room"></span>{script}', unsafe_allow_javascript=True)
