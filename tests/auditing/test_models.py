"""The audit of a model, on its own and at the end of training."""

import hashlib
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from scipy.spatial import KDTree
from town import joined, town, trained

from trajflow_core import TrajFlowError, Trips, audit, load_model, train, write_trips
from trajflow_core.auditing import FAIL, PASS, Audit, checks
from trajflow_core.auditing.groups import members_and_outsiders
from trajflow_core.cli import main
from trajflow_core.cli.flags import as_flag
from trajflow_core.evaluation.references import endpoints_xyz
from trajflow_core.files import read_dataset
from trajflow_core.geo import earth
from trajflow_core.geo.paths import Paths
from trajflow_core.model import held_out, splits
from trajflow_core.model.recipe import Tracks
from trajflow_core.privacy.people import people_of
from trajflow_core.training import flow
from trajflow_core.training.train import AUDIT_SECONDS


@pytest.fixture(autouse=True)
def quick_audits(monkeypatch):
    monkeypatch.setattr(checks, "FULL", checks.QUICK)


@pytest.fixture(scope="module")
def many_people():
    return town(1500, people=240)


def aucs(result):
    return {attack: estimate.value for attack, estimate in result.attacks["trip_auc"].items()}


def test_an_overfitted_model_is_flagged_by_every_attack(groups, monkeypatch):
    monkeypatch.setattr(flow, "FEW_TRIPS", 0)  # no disguise
    monkeypatch.setattr(splits, "SHARE", 0)  # no early stopping
    few = groups[0].take(slice(None, None, 12))
    result = audit(trained(few, steps=700, min_people=1), few, groups[1])
    assert min(aucs(result).values()) > 0.7
    assert {result.findings[name].verdict for name in ("trip_auc", "person_auc", "rare_ends")} == {FAIL}


def test_no_attack_tells_apart_two_groups_that_a_model_never_saw(model, groups):
    result = checks.run_checks(
        model, *members_and_outsiders(None, *map(read_dataset, groups[1:])), checks.QUICK
    )
    assert len(aucs(result)) == 7
    assert aucs(result) == pytest.approx(dict.fromkeys(aucs(result), 0.5), abs=0.07)
    assert result.verdict != FAIL and result.findings["variety"].verdict == PASS


def test_one_answer_to_every_request_lacks_variety(model, groups, monkeypatch):
    def straight(recipe, conditions, sampling, random):
        line, count = np.c_[conditions.origin, conditions.destination], len(conditions)
        return Tracks(Paths.through(line), np.tile([0.0, 60], count), np.zeros(count))

    monkeypatch.setattr(type(model.recipe), "draw", straight)
    assert audit(model, groups[0], groups[1]).findings["variety"].verdict == FAIL


def test_a_research_model_is_audited_on_the_requests_of_its_training_trips(groups):
    few = groups[0].take(slice(None, None, 20))
    settings = {"backbone": "lstm", "width": 16, "blocks": 1, "epochs": 1}
    result = audit(train(few, recipe="paper", settings=settings, minutes=0.02), few, groups[1])
    assert set(aucs(result)) == {"population", "own request", "loss", "all together"}
    assert "takes requests only" in str(result)


def test_members_are_only_the_trips_that_were_learned_from(model, groups):
    members, _ = members_and_outsiders(model.card, *map(read_dataset, groups[:2]))
    held = groups[0].table["trip_id"][held_out(groups[0], 0)]
    assert len(held) and sorted([*members.trips.ends.table["trip_id"], *held]) == sorted(
        groups[0].table["trip_id"]
    )


def test_wrong_sets_of_trips_are_refused(model, groups):
    learned, others, _ = groups
    renamed = replace(learned, table=learned.table.assign(user_id="alias")).take([0])
    nameless = replace(others, table=others.table.drop(columns="user_id"))
    horses = replace(others, table=others.table.assign(mode="HORSE"))
    for given, holdout, message in [
        (learned, joined(others, learned.take([0])), "1 of the holdout's .* split by person"),
        (learned, joined(others, renamed), "1 of the holdout's .* identical fixes"),
        (others, learned, "not the .* that the model was trained on"),
        (learned, nameless, "need user ids"),
        (learned, horses, "No holdout trip is in one of the model's modes"),
        (learned, others.take([]), "no holdout trips"),
    ]:
        with pytest.raises(TrajFlowError, match=message):
            audit(model, given, holdout)
    with pytest.raises(TrajFlowError, match="Give a holdout"):
        audit(others, learned)


def test_made_up_ids_do_not_make_two_sets_overlap(groups):
    learned, others, fresh = (
        replace(trips, table=trips.table[["mode"]].assign(trip_id=trips.table.index.astype("str"))).take(
            slice(150)
        )
        for trips in groups
    )
    assert audit(fresh, learned, others, person_per="trip").sample_sizes["outsiders"] > 100


def test_whole_people_are_set_aside_from_200(many_people):
    users, aside = many_people.table["user_id"], splits.set_aside(many_people, people_of(many_people), 0)
    assert users[aside].nunique() == 12 and not users[~aside].isin(users[aside]).any()
    assert held_out(many_people, 0)[aside].all() and not held_out(many_people, 1)[aside].all()
    order = np.random.default_rng(0).permutation(len(many_people))
    assert (held_out(many_people.take(order), 0) == held_out(many_people, 0)[order]).all()
    fewer = many_people.take(users.isin(users.unique()[:199]).to_numpy())
    assert not splits.set_aside(fewer, people_of(fewer), 0).any()


def test_the_only_user_of_a_mode_is_not_set_aside(many_people):
    trip = np.flatnonzero(splits.set_aside(many_people, people_of(many_people), 0))[0]
    rare = replace(
        many_people,
        table=many_people.table.assign(
            mode=many_people.table["mode"].mask(many_people.table.index == trip, "SKI")
        ),
    )
    assert rare.table["user_id"][splits.set_aside(rare, people_of(rare), 0)].nunique() == 11
    assert not held_out(rare, 0)[trip]


def test_nothing_is_learned_from_the_people_set_aside(many_people):
    moved = np.repeat(splits.set_aside(many_people, people_of(many_people), 0), np.diff(many_people.offsets))
    first, second = (
        train(trips, settings={"steps": 20, "width": 16}).recipe.arrays()
        for trips in (many_people, replace(many_people, lat=many_people.lat + 0.01 * moved))
    )
    assert all(np.array_equal(first[name], second[name]) for name in first)


def test_training_audits_within_its_budget_and_the_commands_print_it(many_people, tmp_path, capsys):
    budgets = []
    trained(many_people, 20, minutes=2, progress=lambda progress: budgets.append(progress.budget))
    assert set(budgets) == {120 - AUDIT_SECONDS}

    trips, folder, page = (str(tmp_path / name) for name in ("trips.parquet", "model", "privacy.html"))
    write_trips(many_people, trips)
    assert main(["train", trips, "-o", folder, "--set", "steps=20", "--set", "width=16"]) == 0
    stored = Audit.from_figures(load_model(folder).card.audit)
    assert stored.sample_sizes["outsiders"] == 12 and stored.spelled(as_flag) in capsys.readouterr().err

    assert main(["audit", folder, trips, "--json", "--html", page]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["membership_auc"] == max(
        found["value"] for found in printed["attacks"]["trip_auc"].values()
    )
    assert printed["membership_auc"] == stored.membership_auc
    html = (tmp_path / "privacy.html").read_text()
    assert f"{stored.membership_auc:.3f}" in html and "<img" not in html and "resident" not in html
    assert main(["audit", folder, trips, trips]) == 1
    assert "split by person" in capsys.readouterr().err


def test_a_card_from_before_audits_still_loads(model, tmp_path):
    model.save(tmp_path)
    index = json.loads((tmp_path / "model.json").read_text())
    del index["card"]["audit"]
    index["card_sha256"] = hashlib.sha256(json.dumps(index["card"], sort_keys=True).encode()).hexdigest()
    (tmp_path / "model.json").write_text(json.dumps(index))
    assert load_model(tmp_path).card.audit is None


def ends_within(trips: Trips, numbers, files):
    """Which real ends can be found, to a metre's worth of digits, in any text or array."""
    ends = np.r_[trips.first, trips.last]
    lat, lon = trips.lat[ends], trips.lon[ends]
    text, plane = b" ".join(files), earth.to_plane(lat, lon)

    def stored(values, within):
        return KDTree(numbers[:, None]).query(values[:, None])[0] < within

    written = {
        round(float(word), 6) for word in pd.Series([text.decode("latin-1")]).str.findall(r"\d+\.\d{5,}")[0]
    }
    as_text = np.isin(lat.round(6), list(written)) & np.isin(lon.round(6), list(written))
    return as_text | stored(lat, 4e-6) & stored(lon, 8e-6) | stored(plane.real, 1) & stored(plane.imag, 1)


def test_a_folder_and_its_population_hold_no_user_id_and_no_real_end(many_people, tmp_path):
    model = trained(many_people, 20, tmp_path / "model")
    files = [path.read_bytes() for path in (tmp_path / "model").iterdir()]
    arrays = safetensors.numpy.load_file(next((tmp_path / "model").glob("*.safetensors")))
    numbers = np.concatenate([array.ravel() for array in arrays.values()], dtype=float)
    assert not ends_within(many_people, numbers, files).any()
    # The search does find an end that is planted, as a number or as text.
    lat, lon = many_people.lat[0], many_people.lon[0]
    assert ends_within(many_people, np.r_[numbers, np.float32([lat, lon])], files)[0]
    assert ends_within(many_people, numbers, [json.dumps([lat, lon]).encode()])[0]

    for name in ("trips.csv", "trips.parquet"):
        write_trips(model.generate(2000), tmp_path / name)
        files.append((tmp_path / name).read_bytes())
    assert not any(b"resident" in content for content in files)
    exported = pd.read_parquet(tmp_path / "trips.parquet")
    assert "user_id" not in exported
    real = KDTree(endpoints_xyz(many_people).reshape(-1, 3))
    tips = pd.concat([exported.groupby("trip_id").nth(at) for at in (0, -1)])
    metres = real.query(earth.to_space(tips["lat"], tips["lon"]))[0]
    # Ends are drawn anywhere in a shared cell, so a few fall on a real one: as many as fall beside it.
    assert (metres < 0.1).sum() <= 5 + ((metres >= 0.1) & (metres < 0.2)).sum()
