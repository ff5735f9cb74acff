"""Three leaks are planted in a town of 600 people. Each shows without protection, and none by default.

A planted place has about a twentieth of the trips, and a protected model may put up to a hundredth there.
The noise is fresh. In 20 trainings it put at most 0.3% at any of the thousands of empty places round the
town, so the chance that it puts 1% at a planted one is taken to be well under 1 in 10,000.
"""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from releases import QUICK, distance, town_map, watched
from scipy import stats
from town import MONDAY, assemble, drive, joined, metres, town

from trajflow_core import Model, load_model, train
from trajflow_core.privacy.accountant import Accountant
from trajflow_core.training.run import TrainingRun

STABLE, OFFICE = -4000 + 5000j, -1500 + 6000j  # of the only rider
CLINIC = 7000 - 3000j  # which three people visit
HOME = -3000 - 4000j  # of someone with three devices
SHOWS, HIDDEN = 0.04, 0.01  # shares of the generated trips


def habit(user, mode, corners, hour, count, every=10.0):
    """On the town's ten weekdays, from that hour on."""
    random, (turn, day) = np.random.default_rng(list(user.encode())), np.divmod(np.arange(count), 10)
    starts = MONDAY + 86400 * (day + 2 * (day >= 5)) + 3600 * hour + 120 * turn
    return assemble([drive(corners, start, 8, random, every) for start in starts], mode, user)


@pytest.fixture(scope="module")
def planted():
    return joined(
        town(2400, people=600),
        habit("rider", "HORSE", [STABLE, OFFICE], 5, 250),
        *(habit(f"patient-{n}", "CAR", [CLINIC, 3000], 9 + n, 90) for n in range(3)),
        *(
            habit(device, "CAR", [HOME, 0], 7 + seconds / 3600, 90, every)
            for device, seconds, every in [("phone", 0, 10), ("watch", 37, 4), ("car", -52, 30)]
        ),
    )


@pytest.fixture(scope="module")
def without_a_patient(planted):
    return planted.take((planted.table["user_id"] != "patient-2").to_numpy())


class Trained(NamedTuple):
    model: Model
    accountant: Accountant
    folder: Path
    options: dict


@pytest.fixture(scope="module", params=["no network", "network"])
def default(request, planted, tmp_path_factory):
    options = {"network": town_map(tmp_path_factory.mktemp("map"))} if request.param == "network" else {}
    folder = tmp_path_factory.mktemp("protected") / "model"
    return Trained(*watched(planted, folder, **options), folder, options)


def unprotected_population(trips):
    return train(trips, privacy=False, settings=QUICK["settings"]).generate(3000, interval=600)


@pytest.fixture(scope="module")
def exposed(planted):
    return unprotected_population(planted)


@pytest.fixture(scope="module")
def shared(default):
    return default.model.generate(3000, interval=600)


def leave(trips, place):
    return np.abs(metres(trips)[trips.first] - place) < 150


def rides(trips):
    arrive = np.abs(metres(trips)[trips.last] - OFFICE) < 150
    return leave(trips, STABLE) & arrive & (trips.departure.hour == 5)


def test_without_protection_a_mode_of_one_user_gives_away_their_commute(exposed):
    on_horse = (exposed.table["mode"] == "HORSE").to_numpy()
    assert on_horse.mean() > SHOWS and rides(exposed)[on_horse].mean() > 0.9


def test_by_default_neither_that_mode_nor_that_commute_is_published(default, shared):
    assert not any(b"HORSE" in path.read_bytes() for path in default.folder.iterdir())
    assert leave(shared, STABLE).mean() < HIDDEN and rides(shared).mean() < HIDDEN / 10


def test_without_protection_joining_two_others_shows(exposed, without_a_patient):
    two, three = (
        leave(trips, CLINIC).mean() for trips in (unprotected_population(without_a_patient), exposed)
    )
    assert SHOWS < two < three / 1.25


def test_by_default_no_attack_can_tell_that_well(default, shared, without_a_patient):
    """The best attack knows everyone else's trips and every release, and its AUC can be calculated."""
    ours = default.accountant
    _, theirs = watched(without_a_patient, releases=ours.releases, **default.options)
    moved = np.array([distance(ours.sums[name], theirs.sums[name]) for name in ours.shares])
    assert 0.99 < moved.max() <= 1
    separation = np.linalg.norm(moved / [ours.sigma(share) for share in ours.shares.values()])
    assert stats.norm.cdf(separation / np.sqrt(2)) < 0.71  # all that epsilon 4 allows
    assert leave(shared, CLINIC).mean() < HIDDEN


def test_without_protection_the_home_of_three_devices_is_generated(exposed):
    assert leave(exposed, HOME).mean() > SHOWS


def test_by_default_they_count_once_and_that_home_is_not_generated(default, shared, planted):
    assert default.model.record.people == planted.table["user_id"].nunique() - 2
    assert leave(shared, HOME).mean() < HIDDEN


def test_the_town_itself_is_learned(shared):
    """Or a model of nothing would pass."""
    assert (np.abs(metres(shared)[shared.first] - (1500 + 1500j)) < 3000).mean() > 0.7
    assert (shared.table["mode"] == "CAR").mean() > 0.6 and shared.timezone == "Europe/Berlin"


def files_of(folder):
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    index = json.loads(files["model.json"])
    for random in (index["card_sha256"], index["card"]["id"]):
        files["model.json"] = files["model.json"].replace(f'"{random}"'.encode(), b"")
    return files


def test_a_folder_depends_on_the_data_only_through_the_releases(default, tmp_path, monkeypatch):
    few = town(25, people=4, seed=3)
    table = few.table.assign(mode="CAMEL", user_id="nomad-" + few.table["user_id"])
    other = replace(few, table=table, lat=-few.lat, lon=few.lon - 80, time=few.time / 2, timezone="Etc/GMT+4")
    monkeypatch.setattr(TrainingRun, "seconds", 1e6)  # as if there were far more to read
    watched(other, tmp_path / "model", default.accountant.releases, **default.options)
    assert files_of(tmp_path / "model") == files_of(default.folder)


def test_the_card_has_the_guarantee_and_the_whole_account(default, shared):
    card = load_model(default.folder).card
    assert (card.epsilon, card.delta, card.not_for_sharing) == (4, 1e-6, None)
    assert card.releases == default.accountant.shares and sum(card.releases.values()) <= 1 + 1e-9
    assert "epsilon 4" in shared.notes["protected"] and "not_for_sharing" not in shared.notes


def test_what_is_exact_is_beside_the_folder_and_not_inside(default, planted, tmp_path):
    record = load_model(default.folder).record
    assert record == default.model.record and record.trips == len(planted)
    assert sorted(path.name for path in default.folder.parent.iterdir()) == ["model", "model.private.json"]
    assert os.name == "nt" or not default.folder.with_name("model.private.json").stat().st_mode & 0o077
    for path in default.folder.iterdir():
        assert b"resident-" not in path.read_bytes() and record.data.encode() not in path.read_bytes()
    default.model.save(tmp_path / "copy")
    assert [path.name for path in tmp_path.iterdir()] == ["copy"]
    assert load_model(tmp_path / "copy").record is None
