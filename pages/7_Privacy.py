from trajflow_core.ui import privacy
from trajflow_core.ui.choices import describe_model
from trajflow_core.ui.page import page

with page("Privacy", uses=["model"]) as choices:
    describe_model(choices.model)
    privacy.show_audit(choices.model)
