"""The pages without a browser: what they keep, what they refuse, and the ways on that they offer."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from maps import grid_ways, osm_text
from town import town

from tests.ui.scripted import (
    SAMPLE,
    SHIPPED,
    add_data,
    add_model,
    control,
    download,
    enter,
    opened,
    press,
    real_trips,
    said,
    show,
    unescaped,
    upload,
    visit,
)
from trajflow_core import TrajFlowError, load_model
from trajflow_core.model.splits import fingerprint
from trajflow_core.ui import privacy
from trajflow_core.ui.generate import populations
from trajflow_core.ui.workspace import datasets, models, runs, spending

pytestmark = pytest.mark.usefixtures("home")
PATH = "Or name a file or folder on this computer"


def the_map(app):
    (drawn,) = app.get("component_instance")
    shown = json.loads(drawn.proto.json_args)
    return shown | {"panels": dict(json.loads(shown["panels"]))}


@pytest.fixture
def old_workspace(home):
    shutil.copytree(Path(__file__).with_name("workspace-0.2.0"), home)


@pytest.fixture
def unstarted(monkeypatch):
    """Runs get their folders, but no process."""
    monkeypatch.setattr(runs.BackgroundRun, "resume", lambda run: None)


@pytest.mark.parametrize("page", ["Data", "Models", "Generate", "Compare", "Privacy", "Plan"])
def test_every_view_works_on_a_workspace_of_0_2_0(page, old_workspace):
    """Its model has no network."""
    app = opened(page, data="town", model="mine", region="square")
    for views in [group.options for group in app.button_group]:
        for view in views[::-1]:
            errors = [error.value for error in show(app, view).error]
            assert all(re.search("no user ids|too few to learn", error) for error in errors), (
                view
            )  # as it has 4 people


def test_looking_makes_no_workspace_and_a_lost_choice_gives_the_first(home):
    app = opened("Models", "Train a model", data="../gone", model="gone")
    assert (app.selectbox("data").value, app.selectbox("model").value) == (SAMPLE, SHIPPED)
    assert not app.error and not home.exists()


def test_what_was_entered_outlasts_other_views_pages_choices_and_errors(tmp_path):
    app = opened("Models", "Train a model")
    entered = {"Name": "mine", "Minutes": 3.0, "Who will see the trips": "Others", "Epsilon": 2.0}
    enter(enter(app, **{"Who will see the trips": "Others"}), **entered)
    assert enter(app, Region="Central Beijing").error
    show(visit(app, "Generate"), "Scenario")
    (tmp_path / "od.csv").write_text("origin_zone,destination_zone,count\n53394611,53394525,7\n")
    enter(upload(app, "OD matrix", tmp_path / "od.csv"), Total_trips=70, Format="GPX")

    show(visit(app, "Models"), "Models")
    show(enter(app, Region="Everywhere"), "Train a model")
    assert {label: control(app, label).value for label in entered} == entered
    visit(app, "Generate")
    assert control(app, "Total trips").value == 70
    assert download(app, tmp_path).read_text().count("<trk>") == 7
    assert "upload an OD matrix" in said(press(app, ":green-badge[Uploaded] Remove **od.csv**"))


def test_a_matrix_past_the_limit_is_called_a_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(populations, "MAX_TRIPS", 5)
    (tmp_path / "od.csv").write_text("origin_zone,destination_zone,count\n53394611,53394525,7\n")
    app = upload(opened("Generate", "Scenario"), "OD matrix", tmp_path / "od.csv")
    assert "The matrix has 7 trips. The map and the downloads hold a sample of 5" in said(app)


def test_a_journey_outside_the_model_offers_one_that_covers_it():
    add_model("wide", real_trips(slice(5)), bounds=[30.0, 130.0, 37.0, 141.0])
    app = press(enter(opened("Generate"), Origin="Shinagawa"), "Keep this pair, and add another")
    assert "not found" in said(enter(app, Origin="Ueno", Destination="Nowhereville"))
    assert "outside this model's area" in said(enter(app, Destination="Osaka, Japan"))
    press(app, "Use wide, which covers it")
    assert (app.selectbox("model").value, control(app, "Destination").value) == ("wide", "Osaka, Japan")
    assert any("Remove pair 1" in unescaped(button.label) for button in app.button)
    press(enter(app, Model=SHIPPED), "Start again with an example")
    assert not app.error and the_map(app)["panels"][""][0]["legend"][0][0].endswith(": 20")


def test_a_folder_is_read_again_when_a_file_changes_and_an_upload_replaces_it(tmp_path):
    def write(path, count):
        path.parent.mkdir(parents=True, exist_ok=True)
        town(count).to_pandas().to_csv(path, index=False)
        return path

    write(file := tmp_path / "logs/may/day.csv", 4)
    app = enter(opened("Data", "Add your data"), **{PATH: str(tmp_path / "logs")})
    assert app.metric[0].value == "4" and control(app, "How did they travel?").value.startswith("As the file")
    write(file, 6)
    assert app.run().metric[0].value == "6"
    assert upload(app, "Upload GPS logs", write(tmp_path / "other.csv", 3)).metric[0].value == "3"

    (tmp_path / "far.osm").write_text(osm_text([([900_000, 901_000], {"highway": "residential"})]))
    assert "far.osm: This holds no street or railway near" in said(
        upload(app, "Network", tmp_path / "far.osm")
    )


def test_the_shares_of_modes_follow_the_answer_on_how_they_travelled(tmp_path):
    town(4).to_pandas().drop(columns="mode").to_csv(file := tmp_path / "logs.csv", index=False)
    app = enter(opened("Data", "Add your data"), **{PATH: str(file)})
    assert control(app, "How did they travel?").value == "Work it out from speeds"
    assert "That gives 100.0% BUS." in said(enter(app, **{"How did they travel?": "All by BUS"}))


def test_a_typed_path_stays_text():
    name = "**my** ![model](x.png) <b>:red[$1$]"
    app = enter(opened("Models", "Add a model"), **{"Or name its folder on this computer": name})
    shown = press(app, "Add this model").error[0].value
    assert name in unescaped(shown) and "![" not in shown and "**" not in shown


def test_a_bare_polygon_makes_a_region_with_a_hindi_name(tmp_path):
    ring = [[139.6, 35.6], [139.9, 35.6], [139.6, 35.9], [139.6, 35.6]]
    (tmp_path / "area.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    add_data("few", real_trips(slice(50)))
    app = upload(opened("Data", "Add a region", data="few"), "Click two corners", tmp_path / "area.geojson")
    inside = app.metric[0].value
    press(enter(app, Name="नई दिल्ली"), "Use this region")
    assert (app.selectbox("region").value, app.metric[0].value) == ("नई दिल्ली", inside) and 0 < int(
        inside
    ) < 50


def test_a_run_that_cannot_succeed_does_not_start(unstarted, tmp_path):
    trips = town(60, people=20)
    add_data("no ids", replace(trips, table=trips.table.drop(columns="user_id")))
    add_data("few", trips)
    app = opened("Models", "Train a model", data="no ids")
    assert "have no ids" in said(app) and control(app, "Start training").disabled
    assert (
        "too few to learn places" in said(enter(app, Data="few")) and control(app, "Start training").disabled
    )
    assert "“Who will see the trips” set to “Only me”" in said(app)
    path = "Or name the network's file on this computer"
    assert "no network file" in said(enter(app, **{path: str(tmp_path / "town.osm")}))

    (tmp_path / "town.osm").write_text(osm_text(grid_ways(3)))
    spending.record("few", "earlier", spending.Spending("model", 1, 1e-6))
    assert "Routes will follow the map" in said(app.run()) and "from 1 to 5" in said(app)
    press(app, "Start training")
    show(app, "Train a model")
    assert "Not for sharing" in said(enter(app, **{"Who will see the trips": "Only me"}))
    press(app, "Start training")
    jobs = [(run.name, run.job.privacy, run.job.epsilon, run.job.network) for run in runs.every()]
    assert jobs == [
        ("few", True, 4, str(tmp_path / "town.osm")),
        ("few 2", False, None, str(tmp_path / "town.osm")),
    ]
    assert (
        control(enter(show(app, "Train a model"), Data="no ids"), "Who will see the trips").value == "Others"
    )


def test_a_refused_run_leads_back_to_its_settings(old_workspace):
    app = opened("Models")
    assert "Resume" not in [button.label for button in app.button]
    press(app, "Change the settings")
    assert [control(app, label).value for label in ("Name", "Data", "Minutes")] == ["failed", "no ids", 1]
    assert not runs.every()


def test_data_is_renamed_and_deleted_only_on_confirming(old_workspace):
    app = enter(opened("Data", data="town"), New_name="village")
    assert press(app, "Rename").selectbox("data").value == "village"
    assert "Delete **village**?" in said(app) and "village" in datasets.names()
    assert press(app, "Delete for good").selectbox("data").value == SAMPLE
    assert datasets.names()[2:] == ["no ids"]


def test_a_damaged_model_can_be_deleted(old_workspace):
    (models.folder_of("mine") / "model.json").write_text("{")
    app = opened("Models", model="mine")
    assert "damaged" in said(app)
    assert "mine" not in press(app, "Delete for good").selectbox("model").options


def test_filters_reach_the_scores_the_maps_and_the_report(tmp_path):
    trips = add_data("mine", real_trips(slice(150)))
    add_model("theirs", real_trips(slice(100)))  # whose data is not here
    app = opened("Compare", "Side by side", data="mine", model="theirs")
    enter(app, Modes=["CAR", "WALK"], Hour_of_departure=(6, 12), Also_score=[SHIPPED])
    hour = trips.local_departure().hour
    count = (trips.table["mode"].isin(["CAR", "WALK"]) & (hour >= 6) & (hour < 12)).sum()
    only = "by CAR or WALK, leaving from 6:00 to 12:00"
    assert list(the_map(app)["panels"]) == [f"Real {only}", "Generated by theirs"]

    report = download(enter(show(app, "Verdicts")), tmp_path, "Download the report").read_text()
    for text in (said(app), report):
        assert f"Filters keep the {count} {only}" in text and "too few to rank models" in text
        assert "may include training trips" in text and "the data that theirs learned from" in text
    assert f"**theirs**, on {count} real trips" in said(app) and list(app.table[1].value) == ["CAR", "WALK"]
    assert f"{count} trips ({SHIPPED})" in report and "pictures below are those of theirs" in report

    layer = the_map(show(enter(app, Judge="Whole population"), "Side by side"))["panels"][
        "Generated by theirs"
    ][0]
    assert {text.partition(":")[0] for text, _ in layer["legend"]} <= {"CAR", "WALK"}
    assert "draws a population of its own" in said(app)


def test_a_shipped_model_is_audited_on_its_own_simulated_people(monkeypatch):
    def audit(model, members, outsiders, minutes):
        assert model.record is None or fingerprint(members) == model.record.data
        assert len(members) == model.card.trips and not {*members.table["user_id"]} & {
            *outsiders.table["user_id"]
        }
        raise TrajFlowError("That will do.")

    monkeypatch.setattr(privacy, "audit", audit)
    app = press(opened("Privacy"), "Audit this model")
    assert "That will do" in said(app) and not app.run().error


def test_only_its_owner_can_audit_a_protected_model_but_anyone_sees_its_guarantee(tmp_path):
    add_model("own", real_trips(slice(5)), epsilon=2.0)
    app = opened("Models", model="own")
    assert "Protected: epsilon 2]" in said(app)
    archive = download(app, tmp_path, "Download own")
    upload(show(app, "Add a model"), "Upload a model", archive)
    press(app, "Add this model")
    assert load_model(models.folder_of("own 2")).record is None
    assert "Only a model's owner can audit it" in said(visit(app, "Privacy"))
    assert "Protected: epsilon 2]" in said(visit(app, "Generate"))


def test_data_that_no_model_knows_leads_to_training():
    add_data("town", town(30))
    assert "train one on the Models page" in said(opened("Home", data="town"))
