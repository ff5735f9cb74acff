"""The places that a typed text may mean: coordinates, towns, stations, and a model's named streets."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ..geo import earth, gazetteer
from ..network import Network
from ..network.network import PER_DEGREE
from ..network.profiles import RAIL
from ..simulation import corridors
from .choices import ChosenModel, cached
from .map import Point
from .workspace import models

NEAR = 0.5  # degrees beyond a model's area
MOST_MATCHES = 20
HOW_TO_NAME = (
    "Name a town, a station or one of the model's streets, or give latitude, longitude in degrees, "
    "such as 35.681, 139.767."
)


def matches(text: str, chosen: ChosenModel) -> dict[str, Point]:
    """By label, the likeliest first: those near the model, then whole names, then those inside its area."""
    if not any(map(str.isalpha, text)):
        try:
            lat, lon = map(float, text.replace(",", " ").split())
        except ValueError:
            return {}
        return {text: (lat, lon)} if abs(lat) <= 90 and abs(lon) <= 180 else {}
    return _named(text, chosen)


@cached(entries=32)
def _named(text: str, chosen: ChosenModel) -> dict[str, Point]:
    found = gazetteer.search(_places(chosen), text)
    at = chosen.model.card, found["lat"].to_numpy(), found["lon"].to_numpy()
    found = found.assign(near=models.covers(*at, NEAR), inside=models.covers(*at))
    likely = found[found["near"] | found["whole"]]
    found = (likely if len(likely) else found).sort_values(["near", "whole", "inside"], ascending=False)
    best = found.drop_duplicates("label")[:MOST_MATCHES]
    return {label: (lat, lon) for label, lat, lon in best[["label", "lat", "lon"]].to_numpy()}


@cached("Listing the places…", entries=3)
def _places(chosen: ChosenModel) -> pd.DataFrame:
    towns, network = gazetteer.towns(), chosen.model.network
    stations = pd.concat([models.stations_of(chosen.name), gazetteer.main_stations(), _japanese_stations()])
    local = [stations.assign(kind="station"), *([_streets(network).assign(kind="street")] if network else [])]
    own = pd.concat(local, ignore_index=True).astype({"name": "str", "lat": float, "lon": float})
    own = own.assign(town=_nearest_town(own), folded=gazetteer.folded(own["name"]))
    # A street's middle stretch stands for it, once for each town that it passes.
    street = own.groupby(["name", "kind", "town"])
    from_middle = ((own[["lat", "lon"]] - street[["lat", "lon"]].transform("median")) ** 2).sum(
        axis="columns"
    )
    own = own.iloc[np.argsort(from_middle, kind="stable")].drop_duplicates(["name", "kind", "town"])
    own = own.sort_index().assign(label=own["name"] + " (" + own["kind"] + ", near " + own["town"] + ")")
    towns = towns.assign(label=towns["name"] + " (" + towns["country"] + ")")
    is_station = own["kind"] == "station"
    return pd.concat([own[is_station], towns, own[~is_station]], ignore_index=True)


def _japanese_stations() -> pd.DataFrame:
    """The simulator's, which lie where the real ones do."""
    return pd.DataFrame(corridors.stations(), columns=["name", "lat", "lon"]).assign(country="JP")


def _streets(network: Network) -> pd.DataFrame:
    middle = (network.offsets[:-1] + network.offsets[1:] - 1) // 2
    points = {"lat": network.lat[middle] / PER_DEGREE, "lon": network.lon[middle] / PER_DEGREE}
    is_street = ~network.allows(RAIL)[::2]
    return network.edges[["name"]].assign(**points)[is_street].dropna()


def _nearest_town(places: pd.DataFrame) -> np.ndarray:
    towns = gazetteer.towns()
    known, sought = (
        earth.to_space(some["lat"].to_numpy(), some["lon"].to_numpy()) for some in (towns, places)
    )
    return towns["name"].to_numpy()[KDTree(known).query(sought)[1]]
