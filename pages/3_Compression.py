import streamlit as st

from trajflow_core.ui.compression import show_errors, show_trip
from trajflow_core.ui.page import page

with page("Compression", uses=["data", "region"]) as choices:
    st.markdown("A model sees each trip as K points. A *harmonizer* chooses them; this is what it loses.")
    show_trip(choices.data)
    show_errors(choices.data)
