import streamlit as st

from trajflow_core.ui import home
from trajflow_core.ui.page import messages, page

with page("Home") as choices:
    st.markdown(
        "**TrajFlow learns how people travel from private GPS logs, and generates pseudo trips to share in "
        "their place.** It runs on this computer, and protects each person by differential privacy."
    )
    maps = st.container()
    home.show_next_steps(choices)
    with maps, messages():
        home.show_real_and_generated(choices)
