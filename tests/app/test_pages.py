"""Every page and view, opened directly and without a browser."""

import pytest
from streamlit.testing.v1 import AppTest
from town import town

from trajflow_core import train
from trajflow_core.bundled import bundled
from trajflow_core.files import prepare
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


def test_data_that_no_model_knows_leads_to_training():
    datasets.add("town", *prepare(town(30)))
    assert "train one on the Models page" in opened("Home", data="town").info[0].value
