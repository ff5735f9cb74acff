"""Which columns tell people apart.

Names propose one, and it stands if one traveller could have made each id's fixes.
"""

import re
from itertools import combinations

import numpy as np
import pandas as pd

from ...errors import Option, TrajFlowError
from ...runtime.groups import groups_of
from ..summary import NAME_PEOPLE, Summary
from . import columns
from .labelling import ids_of
from .sample import Sample, Tracks, median
from .shapes import are_lists
from .table import Chunks
from .values import is_word

ROUNDED = r"\d([.,]\d{1,9})?E\+(1[1-9]|[2-9]\d)"  # as a spreadsheet shows a long number
# Such columns also part a log into calm pieces, but by place or by sensor and not by traveller.
NO_TRAVELLER = (
    r"(?<![a-z])(zone|cell|tower|lac|stop|station|link|segment|edge|node|way|road|street|route|line|geohash"
    r"|geoid|h3|tile|quad|mesh|grid|poi|place|venue|addr|city|county|state|country|region|area|district|zip"
    r"|post|ssid|provider|source|type|status|network|method|alt|speed|head|bearing|course|sat|batt|time|date)"
)
ID = r"id$|no$|num|hash|uuid|key|code|serial|name|user|person|driver|vehicle|device|unit|house|番号|号"
TRAVELLER_ID = (
    r"(user|person|participant|respondent|subject|driver|rider|courier|vehicle|taxi|cab|car|truck|bus|bike"
    r"|scooter|device|phone|tracker)(id|uuid|no|num|number|code|hash|key)$"
)
MOST_CANDIDATES = 8
MIXED_SHARE = 0.01  # of fixes that are implausible, from which a better column is looked for
PERSON_HOURS = 2  # an id that lasts longer is more than one trip


def choose_by_name(tables: Chunks, sample: Sample, roles: dict[str, str]) -> None:
    """Of the columns that are named like a person's, adopt the first that is intact and about the fullest."""
    others = {name for role, name in roles.items() if role != "user_id"}
    free = [name for name in sample.rows.columns if name not in others]
    named = columns.find_all(free, columns.FIX_ROLES["user_id"])
    named = named or [name for name in free if re.search(TRAVELLER_ID, columns.plain(name))]
    if not named and "household" in roles:
        named = [roles.pop("household")]
    if not named:
        return
    ids = {name: ids_of(sample.rows[name]) for name in named}
    if not (intact := [name for name in named if not _rounded(ids[name])]):
        raise TrajFlowError(
            f"A spreadsheet has rounded the ids in {named[0]}, such as {_rounded(ids[named[0]])}, so "
            "people cannot be told apart. Export the column again as text.",
            NAME_PEOPLE,
            Option("columns", {"user_id": named[0]}, "if the ids still differ"),
        )
    # One name beside many devices is that of the account that exported them.
    if len(ids[intact[0]].categories) == 1 and any(len(ids[name].categories) > 2 for name in intact):
        intact = intact[1:]
    if len(intact) > 1:
        filled = np.sum(
            [[ids_of(table.rows[name]).notna().sum() for name in intact] for table in tables], axis=0
        )
        intact = intact[np.argmax(filled >= 0.99 * filled.max()) :]
    roles["user_id"] = intact[0]


def _rounded(ids: pd.Categorical) -> str:
    """An id that a spreadsheet has rounded, if there is one. Read as numbers, all of them end in zeros."""
    written, are_padded = ids[is_word(ids, ROUNDED)], is_word(ids.dropna(), r"[1-9]\d{3,5}0{8,}").all()
    return next(iter(ids.categories if are_padded else written), "")


def numbered_by_household(sample: Sample, roles: dict[str, str]) -> bool:
    """Whether people are numbered within each household, so that only both columns name one."""
    if not {"user_id", "household"} <= roles.keys():
        return False
    people, both = sample.groups(roles["user_id"]), sample.groups(roles["household"], roles["user_id"])
    are_small_numbers = is_word(ids_of(sample.rows[roles["user_id"]]), r"1?\d|0\d").all()
    return bool(both.max(initial=0) > people.max(initial=0) or are_small_numbers)


def separate_travellers(sample: Sample, roles: dict[str, str], summary: Summary) -> None:
    """Where the ids so far leave travellers mixed, adopt the one or two columns that part them."""
    person = [roles[role] for role in ("household", "user_id") if role in roles]
    if len(set(roles.values())) == len(sample.rows.columns):
        return  # no column is left to try
    keys = sample.sequences(roles)
    if (implausible := sample.tracks(keys).implausible) < max(MIXED_SHARE * len(keys), 3):
        return
    if not (found := _separating(sample, keys, _candidates(sample, roles), implausible)):
        return
    own, people = sample.groups(*found), sample.groups(*person)
    names_a_human = bool(columns.find_all(person, columns.PEOPLE)) and people.any()
    if len(person) == len(found) == 1 and groups_of(own, people)[0].max() > own.max():
        roles["household"] = found[0]  # its values recur under several ids, so it takes both
    elif not names_a_human and _are_people(sample.tracks(own), sample.is_whole):
        roles.pop("household", None)
        roles |= dict(zip(("user_id", "household"), reversed(found), strict=False))
    elif len(found) == 1:
        roles["id"] = found[0]  # perhaps trips, or one person's two phones: neither may count as more people
    else:
        return
    people_too = "" if roles.get("id") != found[0] else ", but it is not taken for people"
    summary.remark(
        f"Several travellers' fixes were mixed, and are kept apart by {' and '.join(found)}{people_too}.",
        Option("columns", {"user_id": found[0]}, "if it marks people") if people_too else NAME_PEOPLE,
    )


def _candidates(sample: Sample, roles: dict[str, str]) -> list[str]:
    """Unused columns that may tell travellers apart, with those that are named like ids first."""
    free = [
        name
        for name in sample.rows.columns
        if name not in roles.values() and sample.rows[name].dtype.kind != "M"
    ]
    like_ids = [name for name in free if re.search(ID, columns.plain(name)) or name.isdigit()]
    like_ids = columns.find_all(free, columns.FIX_ROLES["user_id"]) + like_ids
    names = [name for name in dict.fromkeys(like_ids + free) if not are_lists(sample.rows[name])]
    if "user_id" in roles:  # only a finer id will do then, or each of a phone's sensors would be a traveller
        count = sample.rows[roles["user_id"]].nunique()
        names = [name for name in names if name in like_ids or sample.rows[name].nunique() > count]
    return [
        name
        for name in names
        if not re.search(NO_TRAVELLER, re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower())
    ]


def _separating(sample: Sample, keys: np.ndarray, candidates: list[str], before: int) -> tuple[str, ...]:
    """The fewest columns that leave about the fewest implausible fixes, if they remove most of them."""
    groups = {name: sample.groups(name) for name in candidates}
    usable = [name for name, group in groups.items() if 0 < group.max() < len(keys) / 3][:MOST_CANDIDATES]
    left: dict[tuple[str, ...], int] = {}
    for names in (*combinations(usable, 1), *combinations(usable, 2)):
        own = groups_of(*(groups[name] for name in names))[0]
        tracks = sample.tracks(groups_of(keys, own)[0])
        if tracks.implausible <= before / 4 and _follows_travellers(sample, tracks, keys, own):
            left[names] = tracks.implausible
    return next((names for names, count in left.items() if count <= 2 * min(left.values()) + before / 50), ())


def _follows_travellers(sample: Sample, tracks: Tracks, keys: np.ndarray, own: np.ndarray) -> bool:
    """Any fine enough split looks calm. A true one has shorter steps than a random one, and still travels."""
    shuffled = sample.tracks(groups_of(keys, np.random.default_rng(0).permutation(own))[0])
    if tracks.starts.mean() > 1 / 3 or not np.nanmean(tracks.steps) < 0.9 * np.nanmean(shuffled.steps):
        return False
    places = pd.DataFrame({"lat": tracks.lat, "lon": tracks.lon}).groupby(tracks.group)
    return bool(((places.max() - places.min()).max(axis=1) > 0.005).mean() > 0.25)  # degrees: about 500 m


def _are_people(tracks: Tracks, is_whole: bool) -> bool:
    """Whether these ids cannot be those of trips: they last too long, or are nearly all under way at once."""
    start, end = tracks.time[tracks.starts], tracks.time[np.roll(tracks.starts, -1)]
    at_once = np.arange(1, len(start) + 1) - np.searchsorted(np.sort(end), np.sort(start))
    return median(end - start) > PERSON_HOURS * 3600 or (is_whole and at_once.max() > 0.8 * len(start))
