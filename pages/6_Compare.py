from trajflow_core.ui.choices import describe_model
from trajflow_core.ui.compare.comparison import ask_comparison, describe
from trajflow_core.ui.compare.histograms import show_histograms
from trajflow_core.ui.compare.maps import LAYOUTS, show_maps, show_pair
from trajflow_core.ui.compare.report import offer_report
from trajflow_core.ui.compare.scores import show_scores
from trajflow_core.ui.page import ask_view, page

with page("Compare") as choices:
    view = ask_view("Verdicts", *LAYOUTS, "Pairs", "Histograms")
    comparison = ask_comparison(choices)
    match view:
        case "Verdicts":
            show_scores(comparison)
            offer_report(comparison)
        case "Pairs":
            show_pair(comparison)
        case "Histograms":
            show_histograms(comparison)
        case _:
            show_maps(view, comparison)
    describe(comparison)
    describe_model(choices.model)
