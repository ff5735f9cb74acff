"""Renaming and deleting the user's own data, regions and models."""

import streamlit as st

from .choices import choose
from .markdown import escaped
from .memory import ask, forget
from .page import messages
from .workspace import changes

CONSEQUENCES = {
    "data": "The app's copy of these trips goes, with their network, training runs, scores and audits. "
    "Your own files stay, and so do the models that learned from them and the account of the privacy spent.",
    "region": "Its outline goes, with the training runs that use it. Trips and models stay.",
    "model": "It goes, with its owner's record, run, scores and audit. Copies that you downloaded stay.",
}


def offer_changes(kind: str, name: str) -> None:
    """`kind` is "data", "region" or "model". What came with the app cannot be changed."""
    if not changes.is_own(kind, name):
        return
    key = f"{kind} {name}"
    with st.popover(f"Rename the {kind}", key=f"renaming {key}"), messages():
        new = ask(st.text_input, "New name", name, f"new name of {key}").strip()
        if st.button("Rename", f"rename {key}") and new != name:
            changes.rename(kind, name, new)
            forget(f"new name of {key}")
            choose(**{kind: new})
            st.rerun()
    with st.popover(f"Delete the {kind}", key=f"deleting {key}"), messages():
        st.markdown(f"Delete **{escaped(name)}**? {CONSEQUENCES[kind]} This cannot be undone.")
        if st.button("Delete for good", f"delete {key}", type="primary"):
            changes.delete(kind, name)
            st.cache_resource.clear()  # so that no copy stays in memory
            forget("audit of ")
            st.query_params.pop(kind, None)
            st.rerun()
