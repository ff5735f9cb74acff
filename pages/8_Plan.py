from trajflow_core.ui.choices import describe_model
from trajflow_core.ui.page import ask_view, page
from trajflow_core.ui.plan.times import show_travel_times
from trajflow_core.ui.plan.volumes import show_volumes

with page("Plan") as choices:
    if ask_view("Volumes and closures", "Travel times") == "Travel times":
        show_travel_times(choices.model)
    else:
        show_volumes(choices)
    describe_model(choices.model)
