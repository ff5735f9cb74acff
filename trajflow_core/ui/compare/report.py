"""The comparison as one page to share."""

from typing import Any
from uuid import uuid4

import streamlit as st

from ...evaluation.html.comparison import EPSILON, MIN_PEOPLE, comparison_html
from ...files import read_dataset
from ...privacy.accountant import MAX_EPSILON, MIN_EPSILON, Guarantee
from ..choices import cached
from ..controls import LABELS
from ..downloads import offer_download
from ..markdown import NOT_FOR_SHARING
from ..memory import ask
from ..workspace import spending
from .comparison import Comparison
from .scores import caution, reports_of

PICTURED_TRIPS = 10_000  # of a protected model's population


def offer_report(comparison: Comparison) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        real_too = ask(st.checkbox, f"Include the {comparison.kind.lower()} trips", False, "report has trips")
        hint = "Of the noise in the report's maps and histograms. Lower is safer, and gives less detail."
        limits = {"min_value": MIN_EPSILON, "max_value": float(MAX_EPSILON), "step": 1.0, "format": "%g"}
        field = {"disabled": real_too, "width": 140}
        epsilon = ask(
            st.number_input, LABELS["epsilon"], EPSILON, "report epsilon", help=hint, **limits, **field
        )
        hint = "The report shows a place only if its noisy count of people is as high."
        least = ask(
            st.number_input,
            LABELS["min_people"],
            MIN_PEOPLE,
            "report people",
            min_value=1,
            help=hint,
            **field,
        )
        options = {"epsilon": epsilon, "min_people": least, "real_trips": real_too}
        badge = f":green-badge[Pictures protected: epsilon {epsilon:g}] Scores are exact."
        if comparison.unfiltered.trips.are_simulated and not comparison.models[0].model.card.not_for_sharing:
            badge = ":orange-badge[Simulated]"
        offer_download(
            "Download the report",
            f"report{'_not_for_sharing' * real_too}.html",
            lambda path: path.write_text(_page(comparison.key, options, comparison), encoding="utf-8"),
            NOT_FOR_SHARING if real_too else badge,
        )


@cached()
def _page(key: tuple, options: dict[str, Any], _comparison: Comparison) -> str:
    """Cached, so that a second download does not draw new noise, which would spend the budget again."""
    comparison, chosen = _comparison, _comparison.models[0]
    population = comparison.population(chosen, PICTURED_TRIPS) if chosen.model.card.protected else None
    page = comparison_html(
        read_dataset(comparison.real),
        read_dataset(comparison.generated()),
        reports_of(comparison),
        population=read_dataset(population) if population else None,
        whole=read_dataset(comparison.selected(comparison.whole.trips)),
        cautions=[*filter(None, [comparison.description, caution(comparison)])],
        **options,
    )
    if not options["real_trips"] and not comparison.real.are_simulated:
        spent = spending.Spending("report", *Guarantee(options["epsilon"]))
        spending.record(comparison.unfiltered.name, uuid4().hex, spent)
    return page
