"""The audit of a model, against other people's trips or by shadow models."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from auditing.splits import REGION
from town import joined, town

from trajflow_core import TrajFlowError, audit, simulate_network, train, write_trips
from trajflow_core.auditing import FAIL, PASS, TOO_FEW, Audit, shadow_models
from trajflow_core.auditing.groups import groups_for
from trajflow_core.auditing.html import privacy_html
from trajflow_core.auditing.table_attacks import on_atlas
from trajflow_core.auditing.targets import Targets
from trajflow_core.cli import main
from trajflow_core.files import read_dataset
from trajflow_core.geo import grid
from trajflow_core.geo.paths import Paths
from trajflow_core.model import held_out
from trajflow_core.model.atlas import Atlas
from trajflow_core.model.recipe import Tracks

TINY = {"steps": 20, "width": 16}
OLD_MODELS = Path(__file__).parents[1] / "model"


@pytest.fixture(scope="module")
def few(groups):
    """The trips of 30 people."""
    users = groups[0].table["user_id"]
    return groups[0].take(users.isin(users.unique()[:30]).to_numpy())


@pytest.fixture(scope="module")
def unprotected(few):
    return train(few, settings=TINY)


@pytest.fixture(scope="module")
def protected(groups):
    return train(joined(*groups[:2]), epsilon=4, minutes=0.05, settings={"width": 16})


def aucs(result, unit="person"):
    return {attack: estimate.value for attack, estimate in result.attacks[f"{unit}_auc"].items()}


def test_the_command_catches_an_unprotected_model_with_no_holdout_and_exits_with_1(
    unprotected, few, tmp_path, capsys
):
    trips, folder, page = tmp_path / "trips.parquet", tmp_path / "<town>", tmp_path / "audit.html"
    write_trips(few, trips)
    unprotected.save(folder)
    files, command = sorted(folder.iterdir()), ["audit", str(folder), str(trips), "--minutes", "0.01"]
    assert main([*command, "--json", "--html", str(page)]) == 1
    printed = json.loads(capsys.readouterr().out)
    assert printed["subject"] == {"name": "<town>", "id": unprotected.card.id, "epsilon": None, "delta": None}
    failed = {name for name, finding in printed["findings"].items() if finding["verdict"] == FAIL}
    assert failed >= {"copies", "rare_ends", "shadow_rare_ends", "trip_auc", "person_auc"}
    for attack in ("population", "demand", "atlas cells", "atlas counts", "atlas headings"):
        assert printed["attacks"]["person_auc"][attack]["value"] > 0.9
    assert printed["sample"]["splits"] == 1 and "1 of 8 splits. Use --minutes" in " ".join(printed["notes"])

    html = page.read_text("utf-8")
    assert f"“&lt;town&gt;” (id {unprotected.card.id})" in html and f"{printed['membership_auc']:.3f}" in html
    assert "<img" not in html and "139." not in html
    assert main([*command, "--html", str(folder / "audit.html")]) == 1
    assert "outside its folder" in capsys.readouterr().err and sorted(folder.iterdir()) == files


def test_link_costs_give_away_the_members_of_an_unprotected_model(few, groups, tmp_path):
    simulate_network(tmp_path / "streets.osm.pbf", REGION)
    model = train(few, network=tmp_path / "streets.osm.pbf", settings=TINY, minutes=0.02)
    assert aucs(audit(model, few, groups[1]))["link costs"] > 0.8


def test_a_protected_model_keeps_within_its_guarantee_and_its_report_explains_that(protected, groups):
    result = audit(protected, joined(*groups[:2]), groups[2])
    # This much Gaussian noise holds any attack to an AUC of 0.73, and these use a small part of it.
    assert max(aucs(result).values()) < 0.73 and "atlas headings" not in aucs(result)
    assert FAIL not in {result.findings[name].verdict for name in ("copies", "variety")}
    html = privacy_html(result)
    for words in (
        protected.card.id,
        "epsilon 4",
        "epsilon 8",
        "household",
        "answer real ones",
        "docs/privacy.md",
        "exact",
    ):
        assert words in html


def test_shadow_models_have_the_models_options_and_each_person_once_a_split(protected, groups, monkeypatch):
    """Here they are all one model, which leaks nothing about the split, so the control must cancel."""
    trips, calls = joined(*groups[:2]), []
    monkeypatch.setattr(
        shadow_models, "train", lambda trips, **options: calls.append((trips, options)) or protected
    )
    monkeypatch.setattr(shadow_models, "MOST_SPLITS", 2)
    card = replace(
        protected.card, epsilon=2.0, min_people=5, region=REGION, profiles={"CAR": "bus", "SKI": "none"}
    )
    result = audit(replace(protected, card=card), trips)
    people = [set(own.ends.table["user_id"]) for own, _ in calls]
    assert result.sample_sizes["splits"] == 2 and people[0] != people[3]
    for split in (people[:3], people[3:]):
        assert sum(map(len, split)) == len(set.union(*split)) == trips.table["user_id"].nunique()
    settings = {"width": 16, "atlas": True, "flow": True, "any_size": True, "steps": card.losses[-1][0]}
    wanted = {
        "privacy": True,
        "epsilon": 2,
        "delta": 1e-6,
        "min_people": 5,
        "region": REGION,
        "minutes": 0.05,
    }
    assert calls[0][1].items() >= (wanted | {"settings": settings, "profiles": {"CAR": "bus"}}).items()
    assert aucs(result) == pytest.approx(dict.fromkeys(aucs(result), 0.5), abs=0.01)
    assert result.findings["person_auc"].verdict == result.findings["shadow_rare_ends"].verdict == PASS


def test_it_cannot_tell_if_a_third_of_the_people_give_no_model(protected, few):
    result = audit(replace(protected, record=None), few, minutes=0.01)
    assert result.membership_auc is None and result.findings["person_auc"].verdict == TOO_FEW
    notes = " ".join(note.text for note in result.notes)
    assert "gave no model" in notes and "private record" in notes
    assert "No check found" not in privacy_html(result)


def test_it_cannot_tell_with_one_person(unprotected, few):
    alone = replace(few, table=few.table.drop(columns="user_id"))
    result = audit(replace(unprotected, record=None), alone)
    assert {finding.verdict for finding in result.findings.values()} == {TOO_FEW}
    assert "takes 10 people" in str(result) and json.loads(result.to_json())["membership_auc"] is None


@pytest.mark.parametrize(("finest", "attacks"), [(5, {"atlas cells", "atlas counts"}), (99, set())])
def test_an_atlas_may_lack_headings_or_fine_levels_or_be_empty(protected, few, finest, attacks):
    atlas, zeros = protected.recipe.atlas, np.zeros(len(few), int)
    kept = grid.parts_of(atlas.keys)[1] >= finest
    scores = on_atlas(
        Atlas(atlas.keys[kept], atlas.passes[kept], atlas.speed[kept]), Targets(few, zeros), zeros
    )
    assert set(scores) == attacks and all(np.isfinite(score).all() for score in scores.values())


def test_one_answer_to_every_request_lacks_variety(unprotected, few, groups, monkeypatch):
    def straight(recipe, conditions, sampling, random):
        line, count = np.c_[conditions.origin, conditions.destination], len(conditions)
        return Tracks(Paths.through(line), np.tile([0.0, 60], count), np.zeros(count))

    monkeypatch.setattr(type(unprotected.recipe), "draw", straight)
    assert audit(unprotected, few, groups[1]).findings["variety"].verdict == FAIL


def test_a_research_model_is_audited_on_the_requests_of_its_training_trips(few):
    settings = {"backbone": "lstm", "width": 16, "blocks": 1, "epochs": 1}
    result = audit(train(few, recipe="paper", settings=settings, minutes=0.02), few, minutes=0.01)
    assert set(aucs(result)) == {"population", "own request", "loss", "demand", "all together"}
    assert "takes requests only" in str(result)


@pytest.mark.parametrize("version", [1, 2])
def test_a_model_of_an_old_format_is_audited_against_a_holdout(version):
    others = town(150, people=12, seed=5)
    others.table["user_id"] = "other-" + others.table["user_id"]
    result = audit(OLD_MODELS / f"format-{version}/model", town(150, people=12), others)
    assert result.sample_sizes["members"] == result.sample_sizes["outsiders"] == 12
    assert 0.3 < result.membership_auc <= 1 and "no privacy guarantee" in privacy_html(result)


def test_an_old_model_has_the_people_that_it_set_aside_as_outsiders(unprotected):
    card = replace(unprotected.card, set_aside=True, audit={"verdict": PASS})
    _, members, outsiders, _ = groups_for(
        replace(unprotected, card=card, record=None), read_dataset(town(600, people=260)), None
    )
    assert len(set(outsiders.person)) == 12 and not set(outsiders.person) & set(members.person)


def test_the_audit_in_an_old_card_is_shown_and_does_not_reassure():
    auc = {"value": 0.87, "low": 0.7, "high": 0.98}
    stored = Audit.from_figures(
        {
            "findings": {"trip_auc": auc | {"reference": 0.5, "limit": 0.6, "verdict": TOO_FEW}},
            "attacks": {"trip_auc": {"atlas cells": auc}},
            "sample": {"trips": 90, "members": 54, "outsiders": 9, "generated": 2000},
        }
    )
    assert stored.membership_auc == 0.87 and "0.870 (0.70 to 0.98)" in str(stored)
    assert "past its limit" in privacy_html(stored)


def test_members_are_only_the_trips_that_were_learned_from(protected, groups):
    trips = joined(*groups[:2])
    found, held = groups_for(protected, read_dataset(trips), None), held_out(trips, protected.card)
    for group, mask in ((found.members, ~held), (found.unseen, held)):
        assert group.trips.ends.table["trip_id"].tolist() == trips.table["trip_id"][mask].tolist()


def test_wrong_sets_of_trips_are_refused(unprotected, few, groups):
    others = groups[1]
    renamed = replace(few, table=few.table.assign(user_id="alias")).take([0])
    nameless = replace(others, table=others.table.drop(columns="user_id"))
    horses = replace(others, table=others.table.assign(mode="HORSE"))
    for given, holdout, message in [
        (few, joined(others, few.take([0])), "1 of the holdout's .* split by person"),
        (few, joined(others, renamed), "1 of the holdout's .* identical fixes"),
        (others, None, "not the .* that the model was trained on"),
        (few, nameless, "need user ids"),
        (few, horses, "No holdout trip is in one of the training trips' modes"),
        (few, others.take([]), "no holdout trips"),
    ]:
        with pytest.raises(TrajFlowError, match=message):
            audit(unprotected, given, holdout)
    for arguments, options, cure in [
        ((others, few), {}, "holdout"),
        ((unprotected, few), {"minutes": 0}, "minutes"),
    ]:
        with pytest.raises(TrajFlowError) as refusal:
            audit(*arguments, **options)
        assert [option.name for option in refusal.value.options] == [cure]


def test_made_up_ids_do_not_make_two_sets_overlap(groups):
    learned, others, fresh = (
        replace(trips, table=trips.table[["mode"]].assign(trip_id=trips.table.index.astype("str"))).take(
            slice(150)
        )
        for trips in groups
    )
    assert audit(fresh, learned, others, person_per="trip").sample_sizes["outsiders"] > 100
