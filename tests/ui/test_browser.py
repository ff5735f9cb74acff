"""In Chromium: what only a browser can show. One file, so that the tests share one server and one browser."""

import io
import re
import socket
from zipfile import ZipFile

import geopandas
import numpy as np
import pandas as pd
import pytest
from maps import grid_ways, osm_text
from PIL import Image
from playwright.sync_api import expect
from town import BLOCK, BLOCKS, town

from tests.ui.driving import (
    canvas,
    centre,
    choose,
    control,
    download,
    drag,
    enter,
    field,
    press,
    settle,
    upload,
    visit,
    wait_for_alert,
    wait_for_legend,
)
from tests.ui.scripted import SAMPLE, SHIPPED, add_data, add_model, real_trips, zones_and_matrix
from trajflow_core import load_model
from trajflow_core.geo import earth

UENO, TILES = (35.714, 139.777), "https://tile.openstreetmap.org/**"
MAPS = "**/component/**"
BLANK_MAP = """<script>
parent.postMessage({ isStreamlitMessage: true, type: "streamlit:componentReady", apiVersion: 1 }, "*");
</script>"""


def typed_point(page, name):
    return tuple(map(float, field(page, name).input_value().split(",")))


def coloured_pixels(element):
    """The basemap is pale or grey: only trips are strongly coloured, above their legend."""
    pixels = np.asarray(Image.open(io.BytesIO(element.screenshot())).convert("RGB"))
    return (np.ptp(pixels[:-140], axis=2) > 60).sum()


def test_first_screen_draws_linked_maps_labelled_simulated(page, address):
    page.goto("/")
    wait_for_legend(page, "CAR")
    expect(canvas(page).locator(".title")).to_have_text(["Simulated", "Generated"])
    expect(canvas(page).locator("#credit")).to_contain_text("Grey: the network")
    assert coloured_pixels(canvas(page).locator(".panel").last) > 100
    left, right = canvas(page).locator(".places").all()
    before = right.inner_html()
    canvas(page).get_by_label("Zoom in").click()
    assert before != right.inner_html() == left.inner_html()

    header = page.get_by_test_id("stHeader").bounding_box()
    assert control(page, "Home").bounding_box()["y"] >= header["y"] + header["height"]
    assert page.evaluate("history.length") == 2  # the blank tab and this, so Back leaves the app
    # A server that listened on every address would answer on the rest of the loopback range too.
    with pytest.raises(OSError), socket.create_connection(("127.0.0.2", address.split(":")[-1]), timeout=2):
        pass


def test_a_journey_is_downloaded_as_it_is_shown_and_outlasts_a_reload(page):
    page.goto("/Generate")
    wait_for_legend(page, ": 20$")
    enter(page, "Trips", "21")
    wait_for_legend(page, ": 21$")
    field(page, "Origin").fill("35.66, 139.72")  # so that the clicks fall well inside the model's area
    enter(page, "Destination", "35.71, 139.78")
    page.frames[-1].wait_for_function("() => ends[1][0] === 35.71")
    settle(page)
    x, y = centre(page.locator("iframe"))
    page.mouse.click(x - 150, y + 40)
    wait_for_alert(page, "Click the map to set the destination")
    page.mouse.click(x + 120, y - 90)
    wait_for_legend(page, ": 21$")
    start, end = typed_point(page, "Origin"), typed_point(page, "Destination")
    step = earth.to_plane(*end) - earth.to_plane(*start)
    assert step.imag / step.real == pytest.approx(130 / 270, abs=0.01)
    before = field(page, "Destination").input_value()
    drag(page, centre(canvas(page).locator("#b")), (x + 120, y + 40))
    expect(field(page, "Destination")).not_to_have_value(before)
    settle(page)
    assert typed_point(page, "Destination") == pytest.approx(
        (start[0], end[1]), abs=(end[1] - start[1]) / 100
    )
    assert centre(canvas(page).locator("#a")) == pytest.approx((x - 150, y + 40), abs=2)  # the view stays put

    press(page, "Keep this pair, and add another")
    expect(field(page, "Origin")).to_have_value("")
    settle(page)
    enter(page, "Trips", "6")
    field(page, "Origin").fill("35.690, 139.700")
    enter(page, "Destination", "35.714 139.777")
    wait_for_legend(page, ": 27$")
    field(page, "Departure").fill("17:45")  # with no Enter
    file = download(page)
    trips = pd.read_csv(file, parse_dates=["time"]).groupby("trip_id")
    assert (file.name, len(trips)) == ("simulated_trips.csv", 27)
    assert set(trips.first()[21:]["time"].dt.strftime("%H:%M")) == {"17:45"}
    assert earth.distance(trips.last()[21:]["lat"], trips.last()[21:]["lon"], *UENO).max() < 50

    choose(page, "Format", "GPX")
    press(page, "Noise to routes")
    expect(canvas(page).locator("#clock")).to_have_text("step 0 of 4")
    settle(page)
    page.reload()
    expect(canvas(page).locator("#clock")).to_have_text("step 0 of 4")
    expect(field(page, "Departure")).to_have_value("17:45")
    expect(field(page, "Format")).to_have_value("GPX")
    expect(page.get_by_text("Remove pair 1: 21 by")).to_be_visible()
    assert download(page).read_text().count("<trk>") == 27


def leave_maps_blank(page):
    """With no graphics card, drawing them takes most of a test's time."""
    page.route(MAPS, lambda route: route.fulfill(body=BLANK_MAP, content_type="text/html"))


def test_places_and_a_matrix_come_back_as_they_were_given_with_their_warnings(page, tmp_path):
    leave_maps_blank(page)
    page.goto("/Generate")
    expect(control(page, "Download")).to_be_visible()
    settle(page)
    for name, station in {"Origin": "Shinagawa", "Destination": "Ueno"}.items():
        enter(page, name, station)
        field(page, "Minutes").fill("945")  # while the page is still looking for the place
        expect(page.get_by_text(f"{station} (station, near")).to_be_visible()
        settle(page)
        assert field(page, "Minutes").input_value() == "945"
    expect(page.get_by_test_id("stMetric").filter(has_text="duration")).to_contain_text("15 h 45 min")
    enter(page, "Destination", "Osaka, Japan")
    expect(control(page, "Use Japan (simulated), which covers it")).to_be_visible()

    press(page, "Scenario")
    wait_for_alert(page, "upload an OD matrix")
    for label, file in zip(("Zones", "OD matrix"), zones_and_matrix(tmp_path, 3100), strict=True):
        upload(page, label, file)
    wait_for_alert(page, "note")
    choose(page, "Format", "OD table")
    table = pd.read_csv(download(page))
    assert table.groupby(["origin_zone", "destination_zone"])["count"].sum().to_dict() == {(3, 4): 3100}

    choose(page, "Format", "Volumes CSV")
    before = pd.read_csv(download(page))["trips"].sum()
    settle(page)
    field(page, "Total trips").fill("6200")  # with no Enter
    assert pd.read_csv(download(page))["trips"].sum() == pytest.approx(2 * before)
    press(page, "Conditions")
    expect(field(page, "Origin")).to_have_value("Shinagawa")
    press(page, "Scenario")
    expect(field(page, "Total trips")).to_have_value("6200")
    expect(control(page, "Uploaded Remove od.csv")).to_be_visible()


def fits(table):
    return table.evaluate("box => box.querySelector('table').offsetWidth <= box.offsetWidth")


def test_a_comparison_follows_its_fields_and_keeps_them_until_its_data_goes(page, served_home, monkeypatch):
    monkeypatch.setenv("TRAJFLOW_HOME", str(served_home))
    add_model("own", real_trips(slice(60)))
    add_data("learned", real_trips(slice(60)))
    add_data("mine", real_trips(slice(40, 160)))
    leave_maps_blank(page)
    page.goto("/Compare?data=mine&model=own")
    wait_for_alert(page, "too few to judge a model")
    expect(page.get_by_text(re.compile(r"was used in training\. Left out: \d+ used in"))).to_be_visible()
    for name, option in {"Modes": "WALK", "Also score": SHIPPED}.items():
        choose(page, name, option)
        page.keyboard.press("Escape")
    wait_for_alert(page, "too few to rank models")
    kept = page.get_by_text(re.compile(r"Filters keep the \d+ by WALK"))
    expect(kept).to_be_visible()
    page.get_by_text("All scores, beside").click()
    expect(table := page.get_by_test_id("stTable").first).to_contain_text("Fréchet km")
    assert fits(table)
    field(page, "Fewest people").fill("77")  # with no Enter
    report = download(page, "Download the report").read_text(encoding="utf-8")
    assert "77 people" in report and "by WALK" in report and "pictures below are those of own" in report

    visit(page, "Models")
    press(page, "Train a model")
    expect(control(page, "Start training")).to_be_visible()
    settle(page)
    page.get_by_text("Only me", exact=True).click()
    enter(page, "Name", "second try")
    choose(page, "Region", "Central Beijing")
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("region")
    choose(page, "Region", "Everywhere")
    expect(field(page, "Name")).to_have_value("second try")
    expect(page.get_by_role("radio", name="Only me")).to_be_checked()
    visit(page, "Compare")
    expect(kept).to_be_visible()
    wait_for_alert(page, "too few to rank models")

    visit(page, "Data")
    expect(page.get_by_text("epsilon 2 and delta 1e-06 in all, by 1 protected report")).to_be_visible()
    press(page, "Rename the data")
    field(page, "New name").fill("दिल्ली")
    press(page, "Rename")
    expect(field(page, "Data")).to_have_value("दिल्ली")
    settle(page)
    press(page, "Delete the data")
    assert (served_home / "data/दिल्ली").exists()
    press(page, "Delete for good")
    expect(field(page, "Data")).to_have_value(SAMPLE)
    assert not (served_home / "data/दिल्ली").exists()


def add_logs_and_a_map(page, folder):
    """Raw fixes with no modes or trips marked, under a name for latitude that must be chosen."""
    fixes = town(200, people=60).to_pandas().drop(columns=["mode", "trip_id"]).rename(columns={"lat": "up"})
    fixes.to_csv(folder / "town.csv", index=False)
    ways = [(points, tags | {"name": "High Street"}) for points, tags in grid_ways(BLOCKS, BLOCK)]
    (folder / "town.osm").write_text(osm_text(ways))
    leave_maps_blank(page)
    page.goto("/Data")
    expect(control(page, "Add your data")).to_be_visible()
    press(page, "Add your data")
    wait_for_alert(page, "Upload files or name a path")
    upload(page, "Network", folder / "town.osm")
    upload(page, "Upload GPS logs", folder / "town.csv")
    wait_for_alert(page, re.compile("^town.csv: Found no latitude"))
    choose(page, "Latitude column", "up")
    expect(page.get_by_text("were inferred from the movement")).to_be_visible()
    settle(page)
    press(page, "Use these trips")
    expect(page.get_by_text("Network: town.osm. No protected model")).to_be_visible()
    settle(page)


def train_through_a_reload(page):
    press(page, "Train a model on these trips")
    wait_for_alert(page, re.compile(r"From \d+ people at epsilon 4, a model should learn the main modes"))
    enter(page, "Epsilon", "80")  # so that noise cannot decide the rest of this test
    wait_for_alert(page, "at epsilon 80")
    field(page, "Minutes").fill("0.05")
    press(page, "Start training")
    expect(page.get_by_text("town, Everywhere, recipe default")).to_be_visible()
    page.reload()
    wait_for_alert(page, "The model is ready")
    expect(control(page, "Download Central Tokyo (simulated)")).to_be_visible()
    press(page, "Use this model")
    expect(page.get_by_text("by differential privacy for each person")).to_be_visible()
    settle(page)


def look_at_street_tiles(page):
    """From a stand-in, which then fails."""
    Image.new("RGB", (256, 256), "white").save(tile := io.BytesIO(), "png")
    served = {"body": tile.getvalue(), "headers": {"Access-Control-Allow-Origin": "*"}}
    page.route(TILES, lambda route: route.fulfill(**served))
    credit = canvas(page).locator("#tile-credit")
    expect(credit).to_be_hidden()
    with page.expect_response(TILES):
        page.get_by_text("Online street tiles").click()
    served["status"] = 503
    canvas(page).get_by_label("Zoom in").click(click_count=2)
    expect(canvas(page).locator("#notice")).to_contain_text("cannot be reached")
    expect(credit).to_contain_text("Open Database License")
    expect(credit.get_by_role("link")).to_have_attribute("href", "https://www.openstreetmap.org/copyright")
    page.get_by_text("Online street tiles").click()
    expect(credit).to_be_hidden()


def test_from_raw_logs_to_a_closure_and_back_to_nothing(page, served_home, tmp_path):
    add_logs_and_a_map(page, tmp_path)
    train_through_a_reload(page)
    card = load_model(served_home / "models/town").card
    assert (
        (card.epsilon, card.minutes) == (80, 0.05) and card.inferred_modes and "OpenStreetMap" in card.network
    )
    table = page.get_by_test_id("stTable")
    expect(table).to_contain_text("unseen trips of town")
    assert fits(table)
    archive = ZipFile(download(page, "Download town"))
    assert sorted(name[:5] for name in archive.namelist()) == ["READM", "array", "model", "netwo"]

    page.unroute(MAPS)
    visit(page, "Plan")
    wait_for_legend(page, "trips, both ways")
    frame = page.frames[-1]
    x, y = frame.evaluate(BUSIEST_ROAD)
    box = page.locator("iframe").bounding_box()
    page.mouse.move(box["x"] + x, box["y"] + y)
    expect(canvas(page).locator(".deck-tooltip")).to_contain_text("High Street: ")
    page.mouse.click(box["x"] + x, box["y"] + y)
    wait_for_legend(page, "ClosedMore trips")
    expect(page.get_by_text("Protected: epsilon 80")).to_be_visible()
    closed = geopandas.read_file(download(page)).query("closed")
    assert (closed["link"] // 2).nunique() == 1 and closed["trips"].sum() == 0 < closed["trips_before"].sum()
    look_at_street_tiles(page)

    page.go_back()
    expect(page).to_have_title("Models · TrajFlow")
    expect(control(page, "Download town")).to_be_visible()
    page.go_back()  # to before “Use this model”
    expect(control(page, "Download Central Tokyo (simulated)")).to_be_visible()
    page.go_forward()
    press(page, "Delete the model")
    press(page, "Delete for good")
    expect(table).not_to_contain_text("town")
    assert not list(served_home.glob("models/town*")) and not list(served_home.glob("scores/*"))


# Where the middle of the last road that is drawn lies, once a click can find it.
BUSIEST_ROAD = """async () => {
    const { data, getPath } = panels[0].drawings[0].at(0).props;
    const path = getPath(data.at(-1));
    const [x, y] = panels[0].viewport.project([0, 1].map((axis) => (path[axis] + path[2 + axis]) / 2));
    while (panels[0].frame.dataset.drawn != args.content) await new Promise(requestAnimationFrame);
    return [x, y];
}"""
