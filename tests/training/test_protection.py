"""Which trainings are protected, and how one that is protected stops or resumes."""

import os
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
from releases import QUICK, protected, town_map
from town import joined, town

from trajflow_core import Requests, TrajFlowError, load_model, train
from trajflow_core.privacy import accountant
from trajflow_core.training.ledger import Ledger
from trajflow_core.training.protected.learning import TooFewPeopleError

# Their noisy count is eight sigmas short of enough, so a protected training stops at once.
FEW = town(40, people=10)
SIMULATED = replace(town(40, people=10, seed=1), notes={"simulated": "These trips are simulated."})


@pytest.fixture
def drawn(monkeypatch):
    """The name of each release for which noise is drawn."""
    names, release = [], Ledger.__call__
    monkeypatch.setattr(
        Ledger, "__call__", lambda self, name, draw: release(self, name, lambda: names.append(name) or draw())
    )
    return names


def test_too_few_people_stop_at_the_first_release_and_are_told_the_ways_on(drawn, tmp_path):
    with pytest.raises(TooFewPeopleError, match="Add more people") as refusal:
        train(FEW, tmp_path / "model")
    ways = {option.name: option.value for option in refusal.value.options}
    assert ways.items() >= {"network": None, "privacy": False}.items()
    assert drawn == ["people"] and not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("trips", "options"),
    [
        (FEW, {"min_people": 1}),
        (SIMULATED, {"epsilon": 4}),
        (SIMULATED, {"delta": 1e-7}),
        (joined(SIMULATED, FEW.take([0])), {}),
        ([SIMULATED, FEW.take([0])], {}),
        (replace(SIMULATED, notes=SIMULATED.notes | {"evaluation_only": "Real ends."}), {}),
    ],
)
def test_these_are_protected(trips, options):
    with pytest.raises(TooFewPeopleError):
        train(trips, **options)


def test_trips_without_ids_are_one_person_unless_each_is_another():
    anonymous = replace(FEW, table=FEW.table.drop(columns="user_id"))
    with pytest.raises(TrajFlowError) as refusal:
        train(anonymous)
    assert ("person_per", "trip") in [option[:2] for option in refusal.value.options]
    assert train(anonymous, privacy=False, person_per="trip", **QUICK).record.people == len(FEW)


def test_simulated_trips_need_no_protection_and_may_be_shared(drawn):
    model = train(SIMULATED, **QUICK)
    assert not drawn and not model.card.protected and "may be shared" in model.card.guarantee
    assert not model.generate(3).notes.keys() & {"not_for_sharing", "protected"}


def test_an_unprotected_model_and_its_trips_are_not_for_sharing(tmp_path):
    train(FEW, tmp_path / "model", privacy=False, **QUICK)
    model = load_model(tmp_path / "model")
    assert not model.card.protected and "Do not share" in model.card.guarantee
    assert model.generate(3).notes["not_for_sharing"] == model.card.not_for_sharing


@pytest.mark.parametrize("options", [{"privacy": False}, {"recipe": "paper"}])
def test_epsilon_is_refused_where_it_would_not_hold(options):
    with pytest.raises(TrajFlowError, match="for a protected model"):
        train("absent.csv", epsilon=1, **options)


def first_release(folder, trips=FEW, **options):
    with pytest.raises(TooFewPeopleError):
        train(trips, folder / "model", **options)
    return safetensors.numpy.load_file(folder / "model.releases")["people/values"].item()


def test_the_same_seed_draws_other_noise(tmp_path):
    """Two draws are equal 1 time in 50 million."""
    assert first_release(tmp_path / "one", seed=7) != first_release(tmp_path / "other", seed=7)


@pytest.mark.parametrize(
    "change",
    [
        {"trips": FEW.take(slice(1, None))},
        {"trips": replace(FEW, lat=FEW.lat + 1e-6)},
        {"trips": replace(FEW, table=FEW.table.assign(mode="BUS"))},
        {"trips": replace(FEW, table=FEW.table.assign(user_id=FEW.table["user_id"][::-1].to_numpy()))},
        {"epsilon": 3},
        {"seed": 1},
    ],
)
def test_noise_is_kept_for_the_same_run_and_for_no_other(tmp_path, change):
    assert first_release(tmp_path) == first_release(tmp_path) != first_release(tmp_path, **change)
    assert os.name == "nt" or not (tmp_path / "model.releases").stat().st_mode & 0o077


def test_a_killed_run_draws_each_release_once_and_min_people_leaves_it_protected(drawn, tmp_path):
    def kill(progress):
        raise KeyboardInterrupt

    trips, folder = town(1200, people=600), tmp_path / "model"
    with pytest.raises(KeyboardInterrupt):
        protected(trips, folder, min_people=1, progress=kill)
    before = len(drawn)
    model = protected(trips, folder, min_people=1)
    assert 0 < before < len(drawn) == len(set(drawn)) and set(drawn) <= model.card.releases.keys()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "model.private.json"]
    assert model.card.epsilon == 4 and "protected" in model.generate(3).notes
    # Real ends are outside the guarantee.
    assert model.generate(Requests.like(FEW)).notes.keys() & {"protected", "evaluation_only"} == {
        "evaluation_only"
    }


@pytest.mark.parametrize("trips", [town(1), town(20, people=1)], ids=["one trip", "one person"])
def test_next_to_nothing_on_a_network_gives_a_model_or_a_clear_error(trips, tmp_path, monkeypatch):
    random = np.random.default_rng(len(trips))  # such a model is all noise, so here the noise is seeded

    def with_noise(sums, sigma):
        return sums + random.normal(0, sigma * accountant.UNIT, len(sums)).astype(np.int64)

    monkeypatch.setattr(accountant, "_with_noise", with_noise)
    try:
        model = protected(trips, network=town_map(tmp_path))
    except TrajFlowError as error:  # the noise may choose a mode that the map has no way for
        assert "network" in [option.name for option in error.options]
    else:
        made, (south, west, north, east) = model.generate(20).checked().ends, model.bounds
        assert model.card.protected and len(made) == 20
        assert np.mean((south < made.lat) & (made.lat < north) & (west < made.lon) & (made.lon < east)) > 0.9


def test_a_map_without_a_way_for_any_mode_is_refused(tmp_path):
    """Noise passes for another mode about 1 time in 60,000."""
    trips = town(1000, people=1000)
    with pytest.raises(TrajFlowError) as refusal:
        protected(replace(trips, table=trips.table.assign(mode="TRAIN")), network=town_map(tmp_path))
    assert {"network", "profiles"} <= {option.name for option in refusal.value.options}
