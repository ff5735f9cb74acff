"""Generated trips beside real ones, as a page that by default may be shown to anyone."""

from collections.abc import Mapping, Sequence

import pandas as pd

from ...data.dataset import TripDataset
from ...errors import Option, TrajFlowError
from ..density_map import density_map
from ..histograms import histograms
from ..pairing import are_paired
from ..references import sample_rows
from ..report import Report
from ..score_table import meanings, score_table
from . import pictures
from .elements import document, paragraph, picture, section, table, warning

MIN_PEOPLE = 3
TRIPS_DRAWN = 5000


def comparison_html(
    real: TripDataset,
    generated: TripDataset,
    reports: Mapping[str, Report],
    min_people: int = MIN_PEOPLE,
    real_trips: bool = False,
    sections: Sequence[str] = (),
) -> str:
    """The first of the named `reports` is that of `generated`. `sections` come from `elements.section`.

    Unless `real_trips`, it holds no trip, and no place that fewer than `min_people` real people use.
    """
    if min_people < 1:
        raise TrajFlowError(
            f"The fewest people that a place needs is at least 1, not {min_people}.",
            Option("min_people", MIN_PEOPLE),
        )
    sets, (name, report) = {"Real": real, "Generated": generated}, next(iter(reports.items()))
    scores = score_table(reports)
    glossary = pd.DataFrame(list(meanings(scores).items()), columns=["Term", "Meaning"])
    bins = pictures.histogram_grid(histograms(sets))
    given = ". Departures match because the model was given them" * are_paired(generated.ends, real.ends)
    parts = [
        paragraph(f"{len(generated):,} trips ({name}) beside {len(real):,} real ones."),
        _privacy(min_people, real_trips),
        # Advice with options is for whoever ran the evaluation, not for a reader.
        *(warning(advice.text) for advice in report.advice if not advice.options),
        section("Scores", paragraph("Lower is better throughout."), table(scores), "<br>", table(glossary)),
        section("Where the trips go", _densities(real, generated, None if real_trips else min_people)),
        section("How far, how long and when", picture(f"Shares of each mode's trips{given}", bins)),
    ]
    if real_trips:
        maps = pictures.trip_maps(
            {
                name: dataset.take(sample_rows(dataset.ends, TRIPS_DRAWN)).load()
                for name, dataset in sets.items()
            }
        )
        parts.append(section("The trips themselves", picture(f"Up to {TRIPS_DRAWN:,} of each", maps)))
    return document("Generated trips beside real ones", [*parts, *sections])


def _privacy(min_people: int, real_trips: bool) -> str:
    if real_trips:
        return warning("Not for sharing: this report shows real trips, and trips with real ends.")
    if min_people == 1:
        return warning("Not for sharing: this report shows places that only one person uses.")
    return paragraph(f"This report holds no trip, and no place that fewer than {min_people} people use.")


def _densities(real: TripDataset, generated: TripDataset, min_people: int | None) -> str:
    cells = density_map(real, generated, min_people)
    if cells.empty:
        return paragraph(
            f"There is no map, as no place is shared by {min_people} people. "
            "Trips without user ids count as one person."
        )
    caption = f"Trips that pass through each {cells['metres'].iloc[0]:,} m cell"
    if min_people and min_people > 1:
        caption += f" that {min_people} or more people use, with the most frequent users' counts capped"
    return picture(caption, pictures.density_maps(cells))
