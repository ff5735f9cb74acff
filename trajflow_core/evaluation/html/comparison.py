"""Generated trips beside real ones, as a page whose pictures by default protect each person."""

from collections.abc import Mapping, Sequence

import pandas as pd

from ...data.clock import Clock
from ...data.dataset import TripDataset
from ...errors import Option, TrajFlowError
from ...files.timezones import zone_named, zones_of_place
from ...privacy.accountant import Accountant, Guarantee
from ..density_map import density_map
from ..histograms import histograms
from ..noisy.histograms import noisy_histograms
from ..noisy.maps import noisy_map
from ..noisy.releases import Releases, are_public
from ..pairing import are_paired
from ..references import sample_rows
from ..report import Report
from ..score_table import meanings, score_table
from ..verdicts import LEGEND, by_mode, findings
from . import pictures
from .elements import document, paragraph, picture, section, table, warning

EPSILON, MIN_PEOPLE = 2.0, 3
TRIPS_DRAWN = 5000
WHERE, HOW = "Where the trips go", "How far, how long and when"
EXACT = (
    "Every figure in this section is exact, and so outside the guarantee: the numbers of trips, the "
    "verdicts, the scores, and the cautions. Each sums up many trips, but has no noise."
)
LEFT_OUT = (
    "The generated trips are left out of the pictures. They are not a protected model's own population, "
    "so they may show anyone's places, which noise per person would not hide."
)
TOO_FEW = "Too few people stand out of the noise for {}. Trips without user ids count as one person."


def check_options(epsilon: float, min_people: int) -> Guarantee:
    if min_people < 1:
        raise TrajFlowError(
            f"The fewest people that a place needs is at least 1, not {min_people}.",
            Option("min_people", MIN_PEOPLE),
        )
    return Guarantee(epsilon).checked()


def comparison_html(
    real: TripDataset,
    generated: TripDataset,
    reports: Mapping[str, Report],
    *,
    epsilon: float = EPSILON,
    min_people: int = MIN_PEOPLE,
    real_trips: bool = False,
    timezone: str | None = None,
    population: TripDataset | None = None,
    whole: TripDataset | None = None,
    cautions: Sequence[str] = (),
) -> str:
    """The first of the named `reports` is that of `generated`.

    The pictures are differentially private at `epsilon`, with `min_people` as a floor on their noisy counts.
    Their hours are those of `timezone`, or else of each trip's origin. With `real_trips` they are exact,
    and show the trips themselves.
    A protected model's `population` stands in for `generated` in the noisy pictures.
    If `real` is a sample, `whole` must stand in for it there: one person's trips change who else is drawn.
    `cautions` say how the trips were chosen, and stand above the scores.
    """
    guarantee = check_options(epsilon, min_people)
    given = " The model was given the departures." * are_paired(generated.ends, real.ends)
    modes = list(real.ends.table["mode"].unique())
    if real_trips:
        privacy = warning("Not for sharing: this report shows real trips, and trips with real ends.")
        parts = [*_exact_pictures(real, generated, given), _trips(real, generated)]
    elif real.ends.are_simulated and (are_public(generated) or _are_safe_answers(generated, real)):
        privacy = paragraph("The trips given as real are simulated, so the pictures need no noise.")
        parts = _exact_pictures(real, generated, given)
    else:
        privacy = paragraph(
            "This report holds no trip. Its maps and histograms are protected by differential privacy for "
            f"each person, at epsilon {guarantee.epsilon:g} and delta {guarantee.delta:g}. That is its own "
            "budget, which adds to that of any model or other report of the same people. The scores and the "
            "numbers of trips are exact, and outside the guarantee. A place is shown only if its noisy count "
            f"is at least {min_people:,} {'people' if min_people > 1 else 'person'}."
        )
        releases = Releases(whole or real, population or generated, Accountant(guarantee))
        parts, modes = _noisy_pictures(releases, min_people, timezone)
    credit = (
        [paragraph(f"Network: {notes['network']}.")] if "network" in (notes := generated.ends.notes) else []
    )
    scores = _scores(real, reports, modes, cautions)
    if len(reports) > 1:
        parts.insert(
            0, warning(f"The generated trips in the pictures below are those of {next(iter(reports))}.")
        )
    return document(
        f"Generated trips beside {_kind_of(real).lower()} ones", [privacy, scores, *parts, *credit]
    )


def _kind_of(real: TripDataset) -> str:
    return "Simulated" if real.ends.are_simulated else "Real"


def _are_safe_answers(generated: TripDataset, real: TripDataset) -> bool:
    """Whether they tell only of the trips that they answer. An unprotected model's tell of anyone."""
    notes = generated.ends.notes
    is_safe_model = notes.keys() >= {"generated", "evaluation_only"} and "not_for_sharing" not in notes
    return is_safe_model and are_paired(generated.ends, real.ends)


def _scores(
    real: TripDataset, reports: Mapping[str, Report], modes: list[str], cautions: Sequence[str]
) -> str:
    """Only these `modes` may be named. The routes between zones are left out, as they name places."""
    scores = score_table(reports)
    glossary = pd.DataFrame(list(meanings(scores).items()), columns=["Term", "Meaning"])
    # Advice with options is for whoever ran the evaluation, and may name a rare mode.
    advice = [advice.text for report in reports.values() for advice in report.advice if not advice.options]
    parts = [paragraph(EXACT), *map(warning, dict.fromkeys([*cautions, *advice]))]
    for name, report in reports.items():
        found = pd.DataFrame(findings(report.verdicts), columns=["Verdict", "Finding"])
        of_modes = by_mode(report.verdicts[report.verdicts.index.isin(modes, level="mode")])
        count, kind = int(report.scores["trips"]["generated"]), _kind_of(real).lower()
        parts.append(paragraph(f"{count:,} trips ({name}) beside {len(real):,} {kind} ones."))
        parts += [table(found), "<br>"] if len(found) else []
        parts += [table(of_modes.reset_index())] if len(of_modes) else []
    legend = paragraph(f"{LEGEND} Lower is better throughout.")
    return section("Scores", *parts, legend, table(scores), "<br>", table(glossary))


def _noisy_pictures(releases: Releases, min_people: int, timezone: str | None) -> tuple[list[str], list[str]]:
    """The sections, and the modes that they name."""
    cells = noisy_map(releases, min_people)
    clock = Clock(zone_named(timezone)) if timezone else Clock(_zone_of(cells), by_origin=True)
    bins, has_generated = noisy_histograms(releases, clock, min_people), len(releases.names) > 1
    where, how = paragraph(TOO_FEW.format("a map")), paragraph(TOO_FEW.format("histograms"))
    if len(cells):
        caption = f"Use of each {cells['metres'].median():,.0f} m cell that stands out of the noise."
        caption += " Differences within the noise are grey." * has_generated
        where = picture(caption, pictures.density_maps(cells, "% of the map's total"))
    if len(bins):
        hours = "local to each trip's origin" if clock.by_origin else f"in {clock.timezone}"
        caption = f"Shares of trips, with noise, for the modes of many people. Hours are {hours}."
        how = picture(caption, pictures.histogram_grid(bins))
    weights = paragraph(
        "Each person counts about equally in these pictures, however many trips they made. On the maps, "
        "their use of a cell is the square root of their distance in it."
    )
    parts = [section(WHERE, *[warning(LEFT_OUT)] * (not has_generated), weights, where), section(HOW, how)]
    return parts, list(bins["mode"].unique()) if len(bins) else []


def _zone_of(cells: pd.DataFrame) -> str:
    """That of the busiest cells, on land if any is."""
    if cells.empty:
        return "UTC"
    busiest = cells.nlargest(100, "real")
    zones = zones_of_place(busiest["lat"].to_numpy(), busiest["lon"].to_numpy())
    return min(zones, key=lambda zone: zone.startswith("Etc/"), default="UTC")


def _exact_pictures(real: TripDataset, generated: TripDataset, given: str) -> list[str]:
    cells, bins = density_map(real, generated), histograms({_kind_of(real): real, "Generated": generated})
    caption = f"Trips that pass through each {cells['metres'].iloc[0]:,} m cell."
    return [
        section(WHERE, picture(caption, pictures.density_maps(cells, "% of trips", _kind_of(real)))),
        section(HOW, picture(f"Shares of each mode's trips.{given}", pictures.histogram_grid(bins))),
    ]


def _trips(real: TripDataset, generated: TripDataset) -> str:
    sets = {_kind_of(real): real, "Generated": generated}
    maps = pictures.trip_maps(
        {name: dataset.take(sample_rows(dataset.ends, TRIPS_DRAWN)).load() for name, dataset in sets.items()}
    )
    return section("The trips themselves", picture(f"Up to {TRIPS_DRAWN:,} of each.", maps))
