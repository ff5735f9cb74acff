"""From the releases to a recipe. Nothing here sees a trip, or the clock, which tells the data's size."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import Option, TrajFlowError
from ...files.timezones import zones_of_place
from ...geo import earth, grid
from ...model import splits
from ...model.default import DefaultRecipe
from ...network import Network, read_network
from ...network.profiles import PROFILES, STANDARD_NAMES, named_profile, profile_of
from ...privacy.accountant import Accountant, Guarantee
from ..run import TrainingRun
from . import budget
from .demand import days_covered, learn_demand
from .distillation import effort_for, with_flow
from .ends import Traffic
from .estimation import Population, mean_counts
from .movement import TYPICAL, learn_movement, learn_speed_model
from .quadtree import Cells, children, descend, in_layers, neighbours
from .queries import AREA_LEVEL, Queries
from .streets import LEAST_STREET, learn_atlas, learn_link_model
from .teacher import Teacher

FEWEST_PEOPLE = 120  # at epsilon 4, to learn places without a network
LEAST_MODE = 2.5  # sigmas
FEWEST_CLEAR = 5  # cells or links that stand out of the noise, for the data to afford them
MOST_FIXES, LEAST_SAMPLE = 6_000_000, 0.05  # that the questions on streets use; the share on any budget
ANY_WEEK = "2024-04-01"
USUAL_LENGTH = 4000.0  # of a trip in the plane, until it is known


class PublicInputs(NamedTuple):
    """What the user gave, beside the trips."""

    network: Path | Network | None
    profiles: dict[str, str]
    timezone: str | None
    minutes: float
    min_people: int
    settings: dict[str, Any]


class TooFewPeopleError(TrajFlowError):
    pass


def learn_protected(
    queries: Queries, public: PublicInputs, run: TrainingRun
) -> tuple[DefaultRecipe, dict[str, Any]]:
    """The recipe, and what its card says of the data."""
    run.timed, random = False, np.random.default_rng(run.seed)

    # Who, and in which modes.
    people = max(1.0, float(queries.people(budget.PEOPLE_SHARE).values[0]))
    effective = people * Accountant(Guarantee()).sigma(1) / queries.sigma(1)
    if effective < FEWEST_PEOPLE and public.network is None and not public.settings.get("any_size"):
        raise _too_few(f"These trips come from about {people:,.0f} people, by a count with noise")
    shares = budget.shares_for(effective, public.network is not None)
    population = Population(people, *mean_counts(queries.activity(shares["activity"])))
    modes, mode_shares = _modes(queries, shares, population, public.min_people)
    named = [public.profiles.get(mode) or named_profile(mode) or "" for mode in modes]
    fixes = MOST_FIXES * max(effort_for(public.minutes), LEAST_SAMPLE)
    queries.sample(min(1, fixes / (population.trips * population.fixes_each)))

    # On which streets, and at which speeds.
    areas, network = _areas(queries, shares["areas"], public)
    top = in_layers(areas, np.sqrt(mode_shares), 1)

    def street_floor(level: int) -> float:
        return population.floor(public.min_people, max(1, USUAL_LENGTH / grid.FINEST / 2**level))

    streets = descend(top, budget.levels_of(shares, "streets"), queries.streets, street_floor)
    busy = streets[min(1, len(streets) - 1)] if streets else top
    places = grid.squares(random.choice(busy.keys, 300, p=busy.values**2 / (busy.values @ busy.values)))[0]
    timezone, scale = public.timezone or _timezone_at(places), float(earth.ground_scale(places).mean())
    queries.use_timezone(timezone, by_origin=not public.timezone)
    movement = learn_movement(queries, shares, population, [TYPICAL[name] for name in named], scale)
    profiles = [
        name or profile_of("", 1.3 * speed) for name, speed in zip(named, movement.mode_speeds, strict=True)
    ]
    length = movement.mean_length(mode_shares)
    atlas = learn_atlas(queries, shares["street speeds"], streets, population, movement, length)
    speed = learn_speed_model(queries, shares, population, [TYPICAL[name] for name in profiles], atlas)
    run.report_progress()
    links = release = passes = None
    if public.network is not None:
        # With few people the busiest small cell may be noise, so the map is kept in all of their areas.
        near = streets[0] if streets and effective >= FEWEST_PEOPLE else top
        network = network or _network_near(public.network, near)
        numbers = [PROFILES.index(name) for name in profiles]
        links, release, passes = learn_link_model(
            queries, shares, network, numbers, streets, population, movement, length * scale
        )
    run.report_progress()

    # From where to where, and when.
    traffic = (
        Traffic.on_links(links, passes)
        if links and passes is not None
        else Traffic.on_atlas(atlas, len(modes))
    )
    top, floor = in_layers(areas, np.sqrt(mode_shares).repeat(2), 0), population.floor(public.min_people, 2)
    ends = descend(top, budget.levels_of(shares, "ends"), queries.ends, lambda _: floor, traffic.within)
    endpoints = traffic.endpoints(top, ends, population)
    weeks = queries.weeks(shares["weeks"])
    week = str(weeks.idxmax()) if len(weeks) else ANY_WEEK
    days = days_covered(queries.days(shares["days"], week), people)
    demand = learn_demand(
        queries, shares, endpoints, mode_shares, movement.distances, population, effective, days, random
    )

    # The flow learns from a teacher that routes on those streets.
    teacher = Teacher(movement, speed.intervals.mean(axis=1), links is not None)
    recipe = DefaultRecipe(atlas, demand, speed, teacher, links)  # type: ignore[arg-type]
    return with_flow(recipe, teacher, release, modes, public.minutes, public.settings, run), {
        "modes": modes,
        "timezone": timezone,
        "week": week,
        "knows_days": days is not None,
        "people": round(people),
        "trips": round(population.trips / (1 - splits.SHARE)),
        "detail": _detail(people, ends, streets, release.noisy if release else None),
    }


def _too_few(cause: str) -> TooFewPeopleError:
    return TooFewPeopleError(
        f"{cause}: too few to learn places from while protecting each. Add more people's trips.",
        Option("network", None, "to take the streets from a public map"),
        Option("person_per", "trip", "if the data has no ids and each trip is another person"),
        Option("privacy", False, "for a model that you keep to yourself"),
    )


def _modes(
    queries: Queries, shares: dict[str, float], population: Population, min_people: int
) -> tuple[list[str], np.ndarray]:
    """Those that stand out of the noise, and their shares of the trips."""
    names = sorted({*queries.mode_names(shares["mode names"]), *STANDARD_NAMES.values()})
    values, sigma = queries.modes(shares["modes"], names)
    # With many people nothing is lost by a stricter test, which keeps out modes that are only noise.
    least = max(np.clip(0.1 * values.max(), LEAST_MODE * sigma, 4.5 * sigma), min_people)
    kept = (values >= least) | (values == values.max())
    queries.keep_modes(names, kept)
    counts = population.counts(np.maximum(values[kept], 1), 1)
    return [name for name, is_kept in zip(names, kept, strict=True) if is_kept], counts / counts.sum()


def _areas(queries: Queries, share: float, public: PublicInputs) -> tuple[Cells, Network | None]:
    """The large cells to look in, with rough weights; and the whole map, if they had to come from it."""
    found, network = queries.areas(share), None
    found = found[found >= public.min_people]
    keys, weights = found.index.to_numpy(), found.to_numpy()
    if not len(keys):
        if public.network is None:
            raise _too_few("No area of 30 km holds the trips of enough people")
        network = public.network if isinstance(public.network, Network) else read_network(public.network)
        keys, weights = np.unique(
            grid.key_of(grid.codes_at(network.graph.head_point), AREA_LEVEL, 0), return_counts=True
        )
    around = neighbours(keys)
    cells, cell = np.unique(around, return_inverse=True)
    return Cells(
        cells, np.bincount(cell.ravel(), (weights * np.where(around == keys, 1, 0.1)).ravel()), 0
    ), network


def _network_near(network: Path | Network, cells: Cells) -> Network:
    if isinstance(network, Network):
        return network
    busy = cells.keys[cells.values >= min(LEAST_STREET * cells.sigma, cells.values.max())]
    return read_network(network, grid.squares(children(busy, min(cells.level, 8)))[0])


def _timezone_at(places: np.ndarray) -> str:
    zones = zones_of_place(*earth.from_plane(places))
    on_land = (zone for zone in zones if not zone.startswith("Etc/"))
    return next(on_land, [*zones, "UTC"][0])


def _detail(people: float, ends: list[Cells], streets: list[Cells], links: Any) -> str:
    """One sentence on what stood out of the noise."""

    def finest(levels: list[Cells]) -> str:
        clear = [cells for cells in levels if (cells.values > 3 * cells.sigma).sum() >= FEWEST_CLEAR]
        if not clear:
            return "only to the city"
        metres = float(grid.squares(clear[-1].keys[:1])[1][0])
        return f"to about {metres / 1000:.0f} km" if metres > 750 else f"to about {round(metres, -1):.0f} m"

    if links is None:
        routes = f"streets {finest(streets)}"
    elif (busy := int((links.values > 4.5 * links.sigma).sum())) >= FEWEST_CLEAR:
        routes = f"the traffic on its {busy:,} busiest links"
    else:
        routes = "no single street's traffic, so routes follow the map alone"
    return f"From about {people:,.0f} people, it knows the ends of trips {finest(ends)}, and {routes}."
