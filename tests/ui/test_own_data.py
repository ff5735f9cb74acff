"""In Chromium: from an upload to a report, as a user with data of their own."""

import json
import re
from zipfile import ZipFile

import pandas as pd
import pytest
import shapely
from playwright.sync_api import expect
from town import degrees, town

from tests.ui.driving import (
    canvas,
    centre,
    choose,
    control,
    download,
    enter,
    field,
    new_tab,
    press,
    settle,
    upload,
    wait_for_alert,
    wait_for_legend,
)
from trajflow_core import load_model
from trajflow_core.files import prepare
from trajflow_core.model import held_out
from trajflow_core.ui.workspace import datasets


def zones_file(path, **corners):
    features = []
    for name, points in corners.items():
        (south, north), (west, east) = degrees(points)
        geometry = shapely.box(west, south, east, north).__geo_interface__
        features.append({"type": "Feature", "properties": {"zone": name}, "geometry": geometry})
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def upload_trips(page, trips, folder):
    trips.to_pandas().rename(columns={"lat": "up"}).to_csv(folder / "town.csv", index=False)
    page.goto("/Data")
    press(page, "Add your data")
    upload(page, "Upload GPS logs", folder / "town.csv")
    wait_for_alert(page, re.compile("^town.csv: Found no latitude"))
    enter(page, "Latitude column", "up")
    expect(page.get_by_text("lat=up")).to_be_visible()
    settle(page)
    press(page, "Use these trips")
    expect(page).to_have_url(re.compile("data=town"))
    wait_for_legend(page, f"CAR: {trips.table['mode'].eq('CAR').sum()}")


def train_through_a_reload(page):
    press(page, "Models")
    press(page, "Train a model")
    enter(page, "Minutes", "0.02")
    press(page, "Start training")
    expect(control(page, "Stop")).to_be_visible()
    page.reload()
    wait_for_alert(page, "too few to learn places")
    expect(control(page, "Train with this network")).to_be_disabled()
    press(page, "Train without protection, not for sharing")
    wait_for_alert(page, "The model is ready")
    expect(control(page, "Download the model")).to_have_count(0)  # it would be the shipped model's
    press(page, "Use this model")
    expect(page).to_have_url(re.compile("data=town.*model=town"))
    settle(page)


def test_upload_train_compare_and_download(page, served_home, tmp_path):
    trips = town(600, people=20)
    upload_trips(page, trips, tmp_path)
    train_through_a_reload(page)
    card = load_model(served_home / "models/town").card
    assert (card.trips, card.protected) == (600, False)
    expect(page.get_by_text("no privacy guarantee")).to_be_visible()
    archive = download(page, "Download the model")
    assert sorted(name[:5] for name in ZipFile(archive).namelist()) == ["READM", "array", "model"]
    assert archive.name == "town - not for sharing.zip"

    press(page, "Compare")
    held = trips.table[held_out(trips, card)]
    expect(page.get_by_text(f"These {len(held)} real trips were held out")).to_be_visible()
    wait_for_legend(page, f"CAR: {held['mode'].eq('CAR').sum()}")
    for view, legend in {
        "Overlaid": f"Generated: {len(held)}$",
        "Density difference": "% of trips",
        "Pairs": "Real: 1G",
    }.items():
        press(page, view)
        wait_for_legend(page, legend)
    press(page, "Scores and report")
    report = download(page, "Download the report").read_text()
    assert "at epsilon 2" in report and "generated trips are left out" in report
    assert download(page, "Download the report").read_text() == report  # noise is drawn once
    assert "replay of nearest trip" in report

    press(page, "Generate")
    press(page, "Scenario")
    wait_for_alert(page, "upload an OD matrix")
    upload(
        page, "Zones", zones_file(tmp_path / "zones.geojson", west=[0, 900 + 900j], east=[2100, 3000 + 900j])
    )
    (tmp_path / "od.csv").write_text("origin_zone,destination_zone,count\nwest,east,40\n")
    upload(page, "OD matrix", tmp_path / "od.csv")
    wait_for_legend(page, "Zones")
    enter(page, "Total trips that they stand for", "4000")
    choose(page, "Format", "Volumes CSV")
    press(page, "Volumes")
    wait_for_legend(page, "trips through a 50 m cell")
    table = pd.read_csv(file := download(page))
    assert "not_for_sharing" in file.name and set(table["trajflow"]) == {"generated not_for_sharing"}
    volumes = table["trips"]
    assert volumes.min() == pytest.approx(100)
    assert 1000 <= volumes.max() <= 4000

    press(page, "Models")
    press(page, "Add a model")
    upload(page, "zip archive", archive)
    expect(field(page, "Name")).to_have_value("town not for sharing")
    press(page, "Add this model")
    expect(page).to_have_url(re.compile(r"model=town\+not"))


def test_a_drawn_region_selects_trips_in_this_tab_alone(page, browser, address, served_home, monkeypatch):
    # Few trips, as the whole sample takes seconds a frame without a graphics card.
    monkeypatch.setenv("TRAJFLOW_HOME", str(served_home))
    datasets.add("Few", *prepare(datasets.read("Japan sample (simulated)")[0].take(slice(None, None, 13))))
    other = new_tab(browser, address)
    other.goto("/Models")
    expect(control(other, "Download the model")).to_be_visible()
    page.goto("/Data?data=Few")
    press(page, "Add a region")
    expect(canvas(page).locator("#hint")).to_have_text("Click to set the first corner")
    settle(page)
    x, y = centre(canvas(page).locator(".places").get_by_text("Tokyo", exact=True))
    page.mouse.click(x - 40, y - 55)
    page.mouse.click(x + 40, y + 25)
    wait_for_legend(page, "New region")
    inside = page.get_by_test_id("stMetricValue").inner_text()
    assert 0 < int(inside.replace(",", "")) < 154
    press(page, "Use this region")
    wait_for_legend(page, r"\dRegion")
    expect(page.get_by_test_id("stMetricValue").first).to_have_text(inside)
    press(page, "Compression")
    expect(page.get_by_text(f"over {inside} simulated trips")).to_be_visible()

    press(other, "Train a model")
    expect(other.get_by_text("Learn from 2,000 trips")).to_be_visible()
    other.close()


def test_a_typed_path_stays_text(page, tmp_path):
    page.goto("/Models")
    press(page, "Add a model")
    name = "**my** ![model](x.png) <b>:red[$1$]"
    enter(page, "Or name its folder on this computer", str(tmp_path / name))
    press(page, "Add this model")
    wait_for_alert(page, name)
