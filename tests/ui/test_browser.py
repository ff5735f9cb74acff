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
from trajflow_core import load_model
from trajflow_core.geo import earth

UENO, TILES = (35.714, 139.777), "https://tile.openstreetmap.org/**"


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
    (x, y), before = centre(page.locator("iframe")), field(page, "Destination").input_value()
    page.mouse.click(x - 150, y + 40)
    wait_for_alert(page, "Click the map to set the destination")
    page.mouse.click(x + 120, y - 90)
    wait_for_legend(page, ": 20$")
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
    field(page, "Origin").fill("35.690, 139.700")
    field(page, "Destination").fill("35.714 139.777")
    enter(page, "Trips", "7")
    wait_for_legend(page, ": 27$")
    field(page, "Departure").fill("17:45")  # with no Enter
    file = download(page)
    trips = pd.read_csv(file, parse_dates=["time"]).groupby("trip_id")
    assert (file.name, len(trips)) == ("simulated_trips.csv", 27)
    assert set(trips.first()[20:]["time"].dt.strftime("%H:%M")) == {"17:45"}
    assert earth.distance(trips.last()[20:]["lat"], trips.last()[20:]["lon"], *UENO).max() < 50

    choose(page, "Format", "GPX")
    press(page, "Noise to routes")
    expect(canvas(page).locator("#clock")).to_have_text("step 0 of 10")
    settle(page)
    page.reload()
    expect(canvas(page).locator("#clock")).to_have_text("step 0 of 10")
    expect(field(page, "Departure")).to_have_value("17:45")
    expect(field(page, "Format")).to_have_value("GPX")
    expect(page.get_by_text("Remove pair 1: 20 by")).to_be_visible()
    assert download(page).read_text().count("<trk>") == 27


def add_logs_and_a_map(page, folder):
    """Raw fixes with no modes or trips marked, under a name for latitude that must be chosen."""
    fixes = town(200, people=60).to_pandas().drop(columns=["mode", "trip_id"]).rename(columns={"lat": "up"})
    fixes.to_csv(folder / "town.csv", index=False)
    ways = [(points, tags | {"name": "High Street"}) for points, tags in grid_ways(BLOCKS, BLOCK)]
    (folder / "town.osm").write_text(osm_text(ways))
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
    wait_for_alert(page, re.compile(r"At epsilon 4, \d+ people should afford the main modes"))
    field(page, "Epsilon").fill("80")  # so that noise cannot decide the rest of this test
    field(page, "Minutes").fill("0.05")
    press(page, "Start training")
    expect(page.get_by_text("town, Everywhere, recipe default")).to_be_visible()
    page.reload()
    wait_for_alert(page, "The model is ready")
    expect(control(page, "Download Central Tokyo (simulated)")).to_be_visible()
    press(page, "Use this model")
    expect(page.get_by_text("Protected by differential privacy")).to_be_visible()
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
    assert table.evaluate("box => box.querySelector('table').offsetWidth <= box.offsetWidth")
    archive = ZipFile(download(page, "Download town"))
    assert sorted(name[:5] for name in archive.namelist()) == ["READM", "array", "model", "netwo"]

    visit(page, "Plan")
    wait_for_legend(page, "trips, both ways")
    frame = page.frames[-1]
    x, y = frame.evaluate(BUSIEST_ROAD)
    box = page.locator("iframe").bounding_box()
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
    assert not list((served_home / "models").iterdir()) and not list((served_home / "scores").iterdir())


# Where the middle of the last road that is drawn lies, once a click can find it.
BUSIEST_ROAD = """async () => {
    const { data, getPath } = panels[0].drawings[0].at(0).props;
    const path = getPath(data.at(-1));
    const [x, y] = panels[0].viewport.project([0, 1].map((axis) => (path[axis] + path[2 + axis]) / 2));
    while (panels[0].frame.dataset.drawn != args.content) await new Promise(requestAnimationFrame);
    return [x, y];
}"""
