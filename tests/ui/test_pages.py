"""Every page and view, opened directly and without a browser."""

import json
from dataclasses import replace
from datetime import date

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest
from town import town

from trajflow_core import Advice, Requests, load_model, train
from trajflow_core.files import prepare
from trajflow_core.runtime.bundled import bundled
from trajflow_core.ui.choices import ChosenModel
from trajflow_core.ui.page import pages
from trajflow_core.ui.workspace import datasets, models, runs

pytestmark = pytest.mark.usefixtures("home")


def opened(name, **choices):
    app = AppTest.from_file(bundled("app.py"), default_timeout=300).switch_page(f"pages/{pages()[name].name}")
    app.query_params.update(choices)
    return app.run()


@pytest.mark.parametrize("name", pages())
def test_every_view_works_from_an_empty_workspace(name, home):
    app = opened(name, data="../gone", model="gone")
    for key, views in [
        (group.key, group.options) for group in app.button_group if " or " in (group.key or "")
    ]:
        for view in views[::-1]:
            app.button_group(key).set_value(view).run()
            assert not [*app.exception, *app.error], view
    assert not [*app.exception, *app.error]
    assert not home.exists()


def test_a_research_model_is_labelled_and_takes_requests_only():
    train(town(100), models.folder_of("study"), recipe="trajvae", minutes=0.01, settings={"width": 8})
    app = opened("Generate", model="study")
    assert not [*app.exception, *app.error]
    assert any("Not for sharing" in text.value for text in app.markdown)
    app.button_group[0].set_value("Population").run()
    assert "takes requests only" in app.error[0].value


def test_the_first_comparison_uses_every_trip_and_others_say_what_they_leave_out():
    def account(**choices):
        return opened("Compare", **choices).main.caption[-1].value

    assert "These 2,000 real trips" in account()
    assert "Left out" not in account()
    assert "Left out: 1,899 outside the model's region" in account(data="Japan sample (simulated)")


def test_generated_trips_fall_on_the_date_and_invented_routes_are_called_so(monkeypatch):
    shown = []
    monkeypatch.setattr("trajflow_core.ui.generate.results.show_metrics", shown.append)
    app = opened("Generate")
    app.date_input("Date").set_value(date(2025, 5, 4)).run()
    assert set(shown[-1].departure.date) == {date(2025, 5, 4)}
    assert not app.warning
    app.text_input("Destination").set_value("Yokohama").run()
    assert "mostly invented" in app.warning[0].value


def labelled(elements, label):
    return next(element for element in elements if element.label == label)


def test_training_protects_real_trips_unless_told_not_to(monkeypatch):
    jobs = []
    monkeypatch.setattr(runs, "start", lambda name, job, network: jobs.append((job.privacy, job.epsilon)))
    datasets.add("town", *prepare(town(30)))
    for data, protect in (("town", None), ("town", False), ("Tokyo sample (simulated)", None)):
        app = opened("Models", data=data)
        app.button_group[0].set_value("Train a model").run()
        if protect is not None:
            labelled(app.toggle, "Protect each person").set_value(protect).run()
            assert "Not for sharing" in app.main.caption[-1].value
        labelled(app.button, "Start training").click().run()
    assert jobs == [(True, 4), (False, None), (False, None)]


def test_a_protected_model_shows_its_guarantee_and_its_networks_credit(monkeypatch):
    model = load_model("central-tokyo")
    card = replace(model.card, epsilon=2.0, delta=1e-6, not_for_sharing=None, simulated=False)
    replace(model, card=card).save(models.folder_of("theirs"))
    app = opened("Models", model="theirs")
    assert app.dataframe[0].value["Privacy"].iloc[-1] == "Protected: epsilon 2, delta 1e-06"
    assert any("differential privacy for each person" in text.value for text in app.markdown)
    assert (
        "owner's record is not on this computer" in opened("Compare", model="theirs").main.caption[-1].value
    )

    credited = replace(model, card=replace(card, network="© Someone"))
    monkeypatch.setattr(
        "trajflow_core.ui.choices._model", lambda name, _: ChosenModel(name, "credited", credited)
    )
    (drawn,) = opened("Generate", model="theirs").get("component_instance")
    assert json.loads(drawn.proto.json_args)["credit"] == "© Someone"


def test_trips_with_no_modes_can_be_given_one(tmp_path):
    town(10).to_pandas().drop(columns="mode").to_csv(tmp_path / "log.csv", index=False)
    app = opened("Data")
    app.button_group[0].set_value("Add your data").run()
    labelled(app.text_input, "Or name a file or folder on this computer").set_value(str(tmp_path / "log.csv"))
    assert "“With no modes” set to infer" in app.run().text[0].value
    labelled(app.selectbox, "With no modes").set_value("BUS").run()
    labelled(app.button, "Use these trips").click().run()
    assert set(datasets.read("log")[0].table["mode"]) == {"BUS"}


def test_warnings_about_the_requests_and_the_file_are_shown(monkeypatch):
    requests = replace(Requests.of(mode=[None]).repeat(5), advice=(Advice("A column was not used"),))
    monkeypatch.setattr("trajflow_core.ui.generate.populations.population", lambda count: requests)
    zones = pd.Series([None, *"abcdefghi"])
    monkeypatch.setattr("trajflow_core.files.exports.od._zone_of_each_fix", lambda trips, binning: zones)
    app = opened("Generate")
    app.button_group[0].set_value("Population").run()
    app.selectbox("Format").set_value("OD table").run()
    assert [warning.value[:14] for warning in app.warning] == ["A column was n", "1 of 5 trips h"]


def test_travel_times_and_volumes_take_the_same_closed_roads():
    app = opened("Plan")
    app.multiselect[0].select("CAR")
    labelled(app.multiselect, "Closed roads").select("Asamori-dori")
    app.text_input("Hours").set_value("8-9").run()
    assert app.metric[0].label == "Trips affected" and int(app.metric[0].value) > 0
    app.button_group[0].set_value("Travel times").run()
    labelled(app.button, "Work out the times").click().run()
    assert app.dataframe[0].value[["mode", "from_hour"]].to_numpy().tolist() == [["CAR", 8]] * 2
    assert "Congestion is not modelled" in app.main.caption[-1].value


def test_data_that_no_model_knows_leads_to_training():
    datasets.add("town", *prepare(town(30)))
    assert "train one on the Models page" in opened("Home", data="town").info[0].value
