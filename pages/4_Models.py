import streamlit as st

from trajflow_core.ui.models.listing import add_model, list_models, show_chosen
from trajflow_core.ui.models.progress import show_runs
from trajflow_core.ui.models.training import ask_training
from trajflow_core.ui.page import ask_view, page

with page("Models") as choices:
    view = ask_view("Models", "Train a model", "Add a model")
    with st.container():
        show_runs()
    match view:
        case "Models":
            list_models()
            show_chosen(choices)
        case "Train a model":
            ask_training(choices)
        case "Add a model":
            add_model()
