"""Each question's sums are its people's own sums added up, and nobody's own is longer than 1."""

from dataclasses import replace

import numpy as np
import pytest
from maps import plane
from releases import Exact, distance, town_map
from town import MONDAY, assemble, drive, joined, town

from trajflow_core.data import dataset
from trajflow_core.files import read_dataset
from trajflow_core.geo import grid
from trajflow_core.geo.paths import Paths
from trajflow_core.model.atlas.building import build_atlas
from trajflow_core.model.atlas.visits import steps_of
from trajflow_core.network import read_network
from trajflow_core.network.profiles import NONE, ROAD, WALKING
from trajflow_core.privacy.accountant import MOST_KEYS
from trajflow_core.training.protected import Queries, bins
from trajflow_core.training.protected.zones import Zones

NAMES, KEPT = ["BIKE", "CAR", "UNKNOWN", "WALK"], np.array([False, True, True, True])
ODD_MODES = ["", " ", "\0", "CAR\0", "CAR\0X", "car", "MY CAR", "=1+1", "徒歩", "🐎", "X" * 5000, "NAN"]
DAY, YEAR = 86400, 365 * 86400
THRESHOLDED = {"mode names", "areas", "weeks"}


def extreme_people():
    random = np.random.default_rng(0)

    def across(seconds, times=3):
        return [
            (MONDAY + DAY * n + np.linspace(0, seconds, 3), np.array([0, 900, 3000j])) for n in range(times)
        ]

    def drives(starts, corners=(0, 900, 900 + 600j)):
        return [drive(corners, start, 9, random) for start in starts]

    def at(lat, lon):
        trips = assemble(across(600, 6), "CAR", "")
        return replace(trips, lat=np.tile(lat, 6).astype(float), lon=np.tile(lon, 6).astype(float))

    wander = MONDAY + np.arange(8000.0), 1500 + 1500j + np.cumsum(random.normal(0, 15, (8000, 2)) @ [1, 1j])
    people = {
        "ordinary": town(9, seed=5),
        "repeats": assemble(drives(MONDAY + 600 * np.arange(3000), (0, 300)), "CAR", ""),
        "wanders": assemble([(wander[0] + DAY * n, wander[1] + n) for n in range(3)], "WALK", ""),
        "instant": assemble(across(1e-4), "CAR", ""),
        "endless": assemble(across(20 * YEAR), "WALK", ""),
        "still": assemble([(time, 0 * points) for time, points in across(600)], "CAR", ""),
        "other centuries": assemble(drives(YEAR * np.arange(-60, 200, 20)), "CAR", ""),
        "odd modes": assemble(drives(MONDAY + DAY * np.arange(len(ODD_MODES))), ODD_MODES, ""),
        "only a mode left out": assemble(drives([MONDAY]), "BIKE", ""),
        "antipodes": at([-48, -48.01, -48.02], [-169] * 3),
        "antimeridian": at([10] * 3, [179.99, 180, -179.99]),
        "poles": at([90, 0, -90], [0, 180, -180]),
        "round the world": at([48] * 3, [11, 131, -109]),
    }
    return {name: replace(own, table=own.table.assign(user_id=name)) for name, own in people.items()}


PEOPLE = extreme_people()


@pytest.fixture(scope="module")
def everyone():
    """In a shuffled order, so that each person's trips lie between other people's."""
    trips = joined(town(150, people=25), *PEOPLE.values())
    return trips.take(np.random.default_rng(1).permutation(len(trips))).checked()


@pytest.fixture(scope="module", params=["on a network", "on no network"])
def questions(request, everyone, tmp_path_factory):
    """Every method of Queries with its arguments, which reach all of the places where anyone went."""
    network, paths = read_network(town_map(tmp_path_factory.mktemp("map"))), Paths.of(everyone)
    profiles = [ROAD, NONE, WALKING] if request.param == "on a network" else [NONE] * 3
    codes, links = grid.codes_at(np.r_[paths.points, plane([0])]), len(network.length)
    atlas = build_atlas(
        [steps_of(paths, everyone.time, np.arange(len(paths)))], len(everyone.time), np.arange(len(paths)) % 3
    )
    zones = Zones.around(np.unique(codes), 20)

    def cells(level, layers):
        return np.unique([grid.key_of(codes, level, layer) for layer in layers])

    return {
        "sigma": [1],
        "people": [1],
        "activity": [1],
        "mode_names": [1],
        "modes": [1, NAMES],
        "keep_modes": [NAMES, KEPT],
        "sample": [0.9],
        "use_timezone": ["Europe/Berlin", True],
        "areas": [1],
        "weeks": [1],
        "days": [1, "2024-04-01"],
        "ends": [1, 3, cells(3, range(6))],
        "pairs": [1, zones],
        "distances": [1],
        "hours": [1],
        "zone_hours": [1, zones],
        "detours": [1],
        "speeds": [1],
        "durations": [1],
        "period_speeds": [1, np.full((3, bins.DISTANCES.size), 5.0)],
        "intervals": [1],
        "transitions": [1, atlas],
        "streets": [1, 1, cells(1, range(1, 4))],
        "street_speeds": [1, 4, cells(4, range(1, 4)), np.array([9, 5, 1.4])],
        "match_to": [network, profiles],
        "coverage": [1],
        "links": [1, np.arange(3 * links)],
        "link_speeds": [1, np.arange(links) % 7, np.full((3, links), 5.0)],
    }


def sums_of(trips, questions):
    accountant = Exact()
    dataset = read_dataset(trips) if len(trips) else read_dataset(town(1)).take(slice(0))
    queries = Queries(dataset, trips.table["user_id"].factorize()[0], accountant)
    for method, arguments in questions.items():
        getattr(queries, method)(*arguments)
    return accountant.sums


@pytest.fixture(scope="module")
def whole(everyone, questions):
    return sums_of(everyone, questions)


def test_every_method_is_asked(questions, whole):
    assert set(questions) == {name for name in dir(Queries) if not name.startswith("_")}
    empty = {name for name, sums in whole.items() if not sums.any()}
    assert empty == (set() if ROAD in questions["match_to"][1] else {"coverage", "links", "link speeds"})


@pytest.mark.parametrize("name", PEOPLE)
def test_removing_a_person_takes_away_their_own_sums_and_no_more_than_one(everyone, questions, whole, name):
    is_theirs = (everyone.table["user_id"] == name).to_numpy()
    own, others = (sums_of(everyone.take(rows), questions) for rows in (is_theirs, ~is_theirs))
    for release, sums in whole.items():
        assert distance(sums, others[release]) <= 1, release
        assert distance(sums, others[release].add(own[release], fill_value=0)) == 0, release
        assert release not in THRESHOLDED or len(own[release]) <= MOST_KEYS


def test_sums_do_not_depend_on_batches_or_on_the_datas_time_zone(everyone, questions, whole, monkeypatch):
    monkeypatch.setattr(dataset, "TRIPS_PER_BATCH", 77)
    for release, sums in sums_of(replace(everyone, timezone="Asia/Tokyo"), questions).items():
        assert distance(sums, whole[release]) == 0, release


def test_every_question_has_an_answer_when_there_is_nobody(everyone, questions, whole):
    """Or an error would tell that someone is there."""
    sums = sums_of(everyone.take([]), questions)
    assert sums.keys() == whole.keys() and not any(one.any() for one in sums.values())
