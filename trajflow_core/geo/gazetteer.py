"""Place names. The towns are GeoNames' (CC BY 4.0, geonames.org), with positions rounded to about 100 m."""

from functools import cache
from pathlib import Path

import pandas as pd

TOWNS_FILE = Path(__file__).with_name("towns.csv.gz")


def places() -> pd.DataFrame:
    """Name, country, lat, lon and rough thousands of people. A Japanese town is at its main station."""
    return pd.read_csv(Path(__file__).with_name("places.csv"))


@cache
def towns() -> pd.DataFrame:
    """`places` and the world's other towns of 15,000 people or more, the largest first."""
    own, world = places(), pd.read_csv(TOWNS_FILE, keep_default_na=False)  # NA is Namibia
    world = world[~(world["name"] + world["country"]).isin(own["name"] + own["country"])]
    both = pd.concat([own, world]).sort_values("thousands", ascending=False, kind="stable", ignore_index=True)
    return both.assign(folded=_folded(both["name"]))


def find_towns(text: str) -> pd.DataFrame:
    """The towns whose names hold the text, whatever their case and accents: whole names first."""
    wanted = _folded(pd.Series([text.strip()])).iloc[0]
    found = towns()[towns()["folded"].str.contains(wanted, regex=False)]
    return found.sort_values("folded", key=lambda names: names != wanted, kind="stable")


def _folded(names: pd.Series) -> pd.Series:
    return names.str.normalize("NFKD").str.replace("[\u0300-\u036f]", "", regex=True).str.lower()
