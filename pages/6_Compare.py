from trajflow_core.ui.choices import describe_model
from trajflow_core.ui.compare.filters import ask_filters
from trajflow_core.ui.compare.histograms import show_histograms
from trajflow_core.ui.compare.maps import LAYOUTS, show_maps, show_pair
from trajflow_core.ui.compare.scores import show_scores
from trajflow_core.ui.page import ask_view, page
from trajflow_core.ui.pairs import answers_to, describe_pairs, real_trips

with page("Compare") as choices:
    view = ask_view(*LAYOUTS, "Pairs", "Histograms", "Scores and report")
    if view == "Scores and report":
        show_scores(choices)
    else:
        unseen, train = real_trips(choices, [choices.model])
        real, generated = ask_filters(unseen, answers_to(unseen, choices.model))
        if view == "Pairs":
            show_pair(real, generated, choices.model)
        elif view == "Histograms":
            show_histograms(real, generated, choices.model)
        else:
            show_maps(view, real, generated, choices.model, scene=unseen.key)
        describe_pairs(unseen, train, [choices.model])
    describe_model(choices.model)
