"""Using a page without a browser, and a workspace for it that needs no training."""

from dataclasses import replace
from unittest.mock import patch

import geopandas
import shapely
from streamlit.testing.v1 import AppTest

from trajflow_core import load_model
from trajflow_core.files import prepare
from trajflow_core.model.record import OwnerRecord
from trajflow_core.model.splits import fingerprint
from trajflow_core.runtime.bundled import bundled
from trajflow_core.ui.workspace import datasets, models

SHIPPED, SAMPLE = "Central Tokyo (simulated)", "Tokyo sample (simulated)"
CONTROLS = (
    "button text_input text_area number_input date_input selectbox multiselect radio toggle checkbox slider"
)


def opened(page, view=None, **choices):
    app = AppTest.from_file(bundled("app.py"), default_timeout=300)
    app.query_params.update(choices)
    return visit(app, page, view)


def visit(app, page, view=None):
    choices = dict(app.query_params)
    app.switch_page(f"pages/{next(bundled('pages').glob(f'*_{page}.py')).name}").query_params.update(choices)
    return show(app.run(), view) if view else checked(app.run())


def checked(app):
    assert not app.exception, (app.exception[0].value, *app.exception[0].stack_trace)
    return app


def show(app, view):
    return checked(next(views for views in app.button_group if view in views.options).set_value(view).run())


def control(app, label):
    found = [one for kind in CONTROLS.split() for one in getattr(app, kind) if unescaped(one.label) == label]
    assert found, (label, said(app))
    return found[0]


def enter(app, **values):
    """An underscore in a label stands for a space."""
    for label, value in values.items():
        control(app, label.replace("_", " ")).set_value(value)
    return checked(app.run())


def press(app, label):
    return checked(control(app, label).click().run())


def upload(app, label, path):
    uploader = next(one for one in app.file_uploader if one.label.startswith(label))
    return checked(uploader.set_value((path.name, path.read_bytes(), "")).run())


def download(app, folder, label="Download"):
    with patch("trajflow_core.ui.downloads.send") as send:
        press(app, label)
    assert send.called, said(app)
    name, content = send.call_args.args
    (folder / name).write_bytes(content)
    return folder / name


def unescaped(text):
    return text.replace("\\", "")


def said(app):
    """All of a page's text."""
    kinds = "error", "warning", "info", "success", "subheader", "markdown", "caption", "text"
    return unescaped("\n".join(element.value for kind in kinds for element in getattr(app, kind)))


def real_trips(rows=slice(400)):
    """Some of the sample, passed off as real."""
    return replace(datasets.read(SAMPLE)[0].take(rows), notes={})


def add_data(name, trips):
    datasets.add(name, *prepare(trips))
    return datasets.read(name)[0]


def add_model(name, trips, **card):
    """The shipped model, with a card and a record which say that it learned from these trips."""
    model, facts = load_model("central-tokyo"), {"trips": len(trips), "data": fingerprint(trips)}
    about = {"simulated": False, "region": None, "id": name, "not_for_sharing": "Do not share it."}
    if "epsilon" in card:
        about |= {"delta": 1e-6, "not_for_sharing": None}
    card = replace(model.card, **facts | about | card)
    replace(model, card=card).save(folder := models.folder_of(name))
    if card.protected:
        OwnerRecord(people=1, minutes=1, **facts).save(folder, card)
    return load_model(folder)


def zones_and_matrix(folder, count):
    """The matrix names zones by their code. The likelier column, id, has the same names in another order."""
    squares = [shapely.box(139.7 + n / 100, 35.68, 139.71 + n / 100, 35.69) for n in range(3)]
    zones = geopandas.GeoDataFrame({"id": [1, 2, 3], "code": [2, 3, 4]}, geometry=squares, crs=4326)
    zones.to_file(folder / "zones.geojson")
    (folder / "od.csv").write_text(f"origin_zone,destination_zone,count,mode,note\n3,4,{count},CAR,x\n")
    return folder / "zones.geojson", folder / "od.csv"
