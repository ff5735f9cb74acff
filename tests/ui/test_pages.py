"""Every page and view, opened directly and without a browser."""

from datetime import date

import pytest
from streamlit.testing.v1 import AppTest
from town import town

from trajflow_core import train
from trajflow_core.files import prepare
from trajflow_core.runtime.bundled import bundled
from trajflow_core.ui.page import pages
from trajflow_core.ui.workspace import datasets, models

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


def test_data_that_no_model_knows_leads_to_training():
    datasets.add("town", *prepare(town(30)))
    assert "train one on the Models page" in opened("Home", data="town").info[0].value
