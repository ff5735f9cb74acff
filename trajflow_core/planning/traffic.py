"""The trips whose volumes are wanted: a model's, or any others, with their links if there is a network."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..data.dataset import TripDataset
from ..data.requests import Requests
from ..data.trips import Trips
from ..errors import Advice, Option, TrajFlowError
from ..files import read_dataset
from ..geo.paths import Paths
from ..model import SHIPPED, Model, load_model, storage
from ..model.model import Dates
from ..network import Network, read_network
from ..network.area import WIDTH, points_along
from ..network.detours import ModeCosts, map_costs
from ..network.matched_links import with_matched_links
from ..network.passes import Passes
from ..network.profiles import NONE, profiles_of_modes

SAMPLE = 100_000  # trips of a model, unless the user says
CELL_INTERVAL = 5  # seconds between fixes, as those at the data's own interval would cut corners
REAL_VOLUMES = (
    "These volumes are exact counts of real trips, and may show anyone's places. Do not share them."
)
UNKNOWN_DAYS = Advice(
    "Noise hid from this model how many days its data covers, so these volumes are for all of them.",
    (Option("total", None, "with the trips of one day"),),
)


class Traffic(NamedTuple):
    batches: Iterator[Trips]
    trips: int  # in them
    total: float  # the trips that they stand for
    profiles: dict[str, int]  # by mode
    network: Network | None
    costs_of: Callable[[str], ModeCosts]
    notes: dict[str, str]  # beside the trips' own
    caveat: Advice | None = None  # on `total`


def as_model(source: Any) -> Model | None:
    """The model that this is or names, if any."""
    if isinstance(source, str | Path):
        path = Path(source).expanduser()
        if (path / storage.INDEX).is_file():
            return load_model(path)
        return load_model(source) if source in SHIPPED and not path.exists() else None
    return source if isinstance(source, Model) else None


def of_model(model: Model, requests: Requests | None, n: int | None, dates: Dates, **options: Any) -> Traffic:
    """A sample of a day's population, or else the requests, `n` times each."""
    caveat = None
    if requests is None:
        wanted: Requests | int = SAMPLE if n is None else n
        if (total := model.trips_per_day(dates)) is None:
            total, caveat = model.card.trips, UNKNOWN_DAYS
    else:
        wanted, total = requests if n is None else requests.repeat(n), len(requests)
    batches = model.stream(wanted, dates=dates, interval=None if model.network else CELL_INTERVAL, **options)
    count = wanted if isinstance(wanted, int) else len(wanted)
    profiles = dict.fromkeys(model.modes, NONE) | model.profiles
    return Traffic(batches, count, total, profiles, model.network, model.costs_of, {}, caveat)


def of_trips(source: Any, map_source: Any, given: Mapping[str, str], **reading: Any) -> Traffic:
    """Matched to a map, or to a model's network."""
    model = as_model(map_source)
    network: Any = model.network if model else map_source
    if model and network is None:
        raise TrajFlowError("This model has no network.", Option("network", None, "with a map"))
    if model and not given and not any(reading.values()) and _has_links_on(source, network):
        return Traffic(iter([source]), len(source), len(source), model.profiles, network, model.costs_of, {})

    dataset = read_dataset(source, network=network, **reading)
    ends, known = dataset.ends, model.card.profiles if model else {}
    mode = ends.table["mode"].to_numpy()
    given = {name: profile for name, profile in known.items() if name in set(mode)} | dict(given)
    profiles = profiles_of_modes(mode, dataset.length / ends.duration, given)
    notes = {} if "generated" in ends.notes or ends.are_simulated else {"not_for_sharing": REAL_VOLUMES}
    batches: Iterator[Trips] = (batch for _, batch in dataset.batches())
    if network is not None:
        if not isinstance(network, Network):
            network = read_network(network, _places_of(dataset))
        batches = map(partial(with_matched_links, network=network, profiles=profiles), batches)
        notes["network"] = network.credit
    if model and model.card.not_for_sharing:  # its network was cut to its trips
        notes.setdefault("not_for_sharing", model.card.not_for_sharing)

    def costs_of(mode: str) -> ModeCosts:
        is_learned = model and model.profiles.get(mode) == profiles[mode]
        return model.costs_of(mode) if model and is_learned else map_costs(network, profiles[mode])

    return Traffic(batches, len(dataset), len(dataset), profiles, network, costs_of, notes)


def _has_links_on(trips: Any, network: Network) -> bool:
    """Whether these are trips just generated, whose links are this network's and not another's."""
    if not isinstance(trips, Trips) or trips.links is None:
        return False
    passes = Passes.of(trips.links)
    if (passes.link >= len(network.length)).any():
        return False
    return bool((passes.metres <= 1.01 * network.length[passes.link] + 1).mean() > 0.99)


def _places_of(dataset: TripDataset) -> np.ndarray:
    """A point in each cell of an Area that the trips pass through."""
    cells = (points_along(Paths.of(batch))[0].view(float) // WIDTH for _, batch in dataset.batches())
    return np.unique(np.concatenate([np.unique(some.view(complex)) for some in cells]) + 0.5 + 0.5j) * WIDTH
