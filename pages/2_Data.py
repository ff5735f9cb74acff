from trajflow_core.ui.data.adding import add_data
from trajflow_core.ui.data.overview import show_actions, show_overview, show_summary
from trajflow_core.ui.data.regions import add_region
from trajflow_core.ui.page import ask_view, page

with page("Data", uses=["data", "region"]) as choices:
    match ask_view("Overview", "Add your data", "Add a region"):
        case "Overview":
            show_actions(choices)
            show_overview(choices.data, choices.region)
            show_summary(choices.data.summary)
        case "Add your data":
            add_data()
        case "Add a region":
            add_region(choices.whole)
