"""Place names. The towns are GeoNames' (CC BY 4.0, geonames.org), with positions rounded to about 100 m."""

from functools import cache
from importlib.resources import files
from pathlib import Path

import pandas as pd

TOWNS_FILE = Path(__file__).with_name("towns.csv.gz")
MISPLACED = ["Shinagawa"]  # GeoNames puts this ward of Tokyo in Shikoku
MAIN_STATIONS = {"Hakata": "Fukuoka", "Kokura": "Kitakyushu", "Omiya": "Saitama", "Sannomiya": "Kobe"}
OTHER_COUNTRIES = {"USA": "US", "United Kingdom": "GB", "South Korea": "KR", "North Korea": "KP"}


def places() -> pd.DataFrame:
    """Name, country, lat, lon and rough thousands of people. A Japanese town is at its main station."""
    return pd.read_csv(Path(__file__).with_name("places.csv"))


def main_stations() -> pd.DataFrame:
    """Those of Japanese towns whose main station has another name."""
    return places().set_index("name").loc[list(MAIN_STATIONS.values())].assign(name=list(MAIN_STATIONS))


@cache
def towns() -> pd.DataFrame:
    """`places` and the world's other towns of 15,000 people or more, the largest first."""
    own, world = places(), pd.read_csv(TOWNS_FILE, keep_default_na=False)  # NA is Namibia
    world = world[~(world["name"] + world["country"]).isin(own["name"] + own["country"])]
    world = world[~world["name"].isin(MISPLACED)]
    both = pd.concat([own, world]).sort_values("thousands", ascending=False, kind="stable", ignore_index=True)
    return both.assign(folded=folded(both["name"]))


def search(places: pd.DataFrame, text: str) -> pd.DataFrame:
    """Those in whose `folded` name the text begins a word, and for each whether it is the `whole` name.

    Case, accents and punctuation do not count. A country's name or code may follow a comma.
    """
    name, comma, country = text.rpartition(",")
    code = _country_codes().get(folded(pd.Series([country])).iloc[0]) if comma else None
    wanted = folded(pd.Series([name if code else text])).iloc[0]
    if code:  # a street has no country, and lies wherever its model does
        places = places[places["country"].fillna(code) == code]
    found = places[(" " + places["folded"]).str.contains(f" {wanted}", regex=False) & bool(wanted)]
    return found.assign(whole=found["folded"] == wanted)


def folded(names: pd.Series) -> pd.Series:
    """In lower case, without accents, and with single spaces for ASCII punctuation."""
    plain = names.str.normalize("NFKD").str.replace("[\u0300-\u036f]", "", regex=True).str.lower()
    return plain.str.replace(r"[ -/:-@\[-`{-~]+", " ", regex=True).str.strip()


@cache
def _country_codes() -> dict[str, str]:
    """By folded name or code, from the tz database. "Britain (UK)" goes by either part."""
    lines = (files("tzdata") / "zoneinfo/iso3166.tab").read_text("utf-8").splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    codes = {part: code for code, name in rows for part in (code, name, *name.split("("))} | OTHER_COUNTRIES
    return dict(zip(folded(pd.Series(list(codes))), codes.values(), strict=True))
