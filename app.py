"""The app's entry point. Its pages are in pages/, and each stands alone."""

import streamlit as st

from trajflow_core.runtime.bundled import bundled

st.switch_page(bundled("pages/1_Home.py"), query_params=st.query_params.to_dict())
