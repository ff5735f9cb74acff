"""In Chromium: the first screen, and drawing journeys."""

import io
import re
import socket

import geopandas
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect
from town import trained

from tests.ui.driving import (
    canvas,
    centre,
    choose,
    download,
    drag,
    enter,
    field,
    press,
    settle,
    wait_for_alert,
    wait_for_legend,
)
from trajflow_core import simulate
from trajflow_core.geo import earth

SHINJUKU, UENO = (35.690, 139.700), (35.714, 139.777)


@pytest.fixture(scope="module")
def generate_page(served_home):
    """With a small atlas, as a shipped one takes seconds a frame without a graphics card."""
    trained(simulate(250, region="central-tokyo"), steps=20, output=served_home / "models/small")
    return "/Generate?model=small"


def typed_point(page, name):
    return tuple(map(float, field(page, name).input_value().split(",")))


def coloured_pixels(element):
    """The basemap is pale or grey: only trips are strongly coloured, above their legend."""
    pixels = np.asarray(Image.open(io.BytesIO(element.screenshot())).convert("RGB"))
    return (np.ptp(pixels[:-120], axis=2) > 60).sum()


def test_first_screen_draws_linked_maps_labelled_simulated(page, address):
    page.goto("/")
    expect(page.get_by_text("trips here are simulated")).to_be_visible()
    expect(canvas(page).locator(".panel")).to_have_count(2)
    wait_for_legend(page, "CAR")
    assert all(coloured_pixels(panel) > 100 for panel in canvas(page).locator(".panel").all())

    left, right = canvas(page).locator(".places").all()
    before = right.inner_html()
    x, y = centre(canvas(page).locator(".panel").first)
    drag(page, (x, y), (x + 60, y))
    assert before != right.inner_html() == left.inner_html()
    assert re.search("Tokyo|Shinjuku|Ikebukuro", right.inner_text())
    # A server that listened on every address would answer on the rest of the loopback range too.
    with pytest.raises(OSError), socket.create_connection(("127.0.0.2", address.split(":")[-1]), timeout=2):
        pass


def test_click_two_points_then_drag_one_and_the_view_stays_put(page, generate_page):
    page.goto(generate_page)
    wait_for_legend(page, ": 20$")
    x, y = centre(page.locator("iframe"))
    origin, destination = canvas(page).locator("#a"), canvas(page).locator("#b")
    canvas(page).get_by_label("Zoom in").click()  # a view that the app would not choose

    page.mouse.click(x - 150, y + 40)
    wait_for_alert(page, "Click the map to set the destination")
    page.mouse.click(x + 120, y - 90)
    wait_for_legend(page, ": 20$")
    start, end = typed_point(page, "Origin"), typed_point(page, "Destination")
    east, north = (step := earth.to_plane(*end) - earth.to_plane(*start)).real, step.imag
    assert east > 0
    assert north / east == pytest.approx(130 / 270, abs=0.01)
    assert coloured_pixels(page.locator("iframe")) > 300

    before = field(page, "Destination").input_value()
    drag(page, centre(destination), (x + 120, y + 40))
    expect(field(page, "Destination")).not_to_have_value(before)
    settle(page)
    assert typed_point(page, "Origin") == start
    level = pytest.approx((start[0], end[1]), abs=(end[1] - start[1]) / 100)
    assert typed_point(page, "Destination") == level
    assert centre(origin) == pytest.approx((x - 150, y + 40), abs=2)

    drag(page, (x, y + 150), (x + 100, y + 150))  # pans, and is no click
    assert x - 110 < centre(origin)[0] < x - 40
    assert typed_point(page, "Origin") == start


def test_kept_and_typed_journeys_are_what_is_played_and_downloaded(page, generate_page):
    page.goto(generate_page)
    wait_for_legend(page, ": 20$")
    press(page, "Keep this pair, and add another")
    expect(field(page, "Origin")).to_have_value("")
    settle(page)
    enter(page, "Origin", "139.7, 35.69")
    wait_for_alert(page, "latitude, longitude")
    enter(page, "Origin", "shinjuku")
    enter(page, "Destination", "35.714 139.777")
    enter(page, "Minutes", "31")
    choose(page, "Mode", "BUS")
    enter(page, "Trips", "7")
    wait_for_legend(page, "BUS: 2?7")

    file = download(page)
    assert file.name == "simulated_trips.csv"
    trips = pd.read_csv(file, parse_dates=["time"]).groupby("trip_id")
    assert len(trips) == 27
    first, last = trips.first()[20:], trips.last()[20:]
    assert set(first["mode"]) == {"BUS"}
    for fixes, place, clock in ((first, SHINJUKU, "08:30"), (last, UENO, "09:01")):
        assert earth.distance(fixes["lat"], fixes["lon"], *place).max() < 50
        assert set(fixes["time"].dt.strftime("%H:%M")) == {clock}

    press(page, "Play in time")
    expect(canvas(page).locator("#clock")).to_have_text("08:30")
    press(page, "Noise to routes")
    expect(canvas(page).locator("#clock")).to_have_text("step 0 of 10")
    canvas(page).locator("#play").click()
    expect(canvas(page).locator("#clock")).to_have_text("step 10 of 10")


def test_a_click_closes_a_road(page):
    page.goto("/Plan")
    wait_for_legend(page, "trips, both ways")
    page.mouse.click(*centre(page.locator("iframe")))
    wait_for_legend(page, "ClosedMore trips")
    expect(page.get_by_text("Congestion is not modelled")).to_be_visible()
    file = download(page)
    assert file.name == "simulated_volumes.gpkg"
    closed = geopandas.read_file(file).query("closed")
    assert (closed["link"] // 2).nunique() == 1 and closed["trips"].sum() == 0 < closed["trips_before"].sum()


def test_only_the_switch_asks_for_street_tiles(page):
    page.goto("/Data?data=Japan+sample+(simulated)&region=Central+Tokyo")
    wait_for_legend(page, "CAR")
    Image.new("RGB", (256, 256), "white").save(tile := io.BytesIO(), "png")
    served = {"body": tile.getvalue(), "headers": {"Access-Control-Allow-Origin": "*"}}
    page.route("https://tile.openstreetmap.org/**", lambda route: route.fulfill(**served))
    with page.expect_response("https://tile.openstreetmap.org/**"):
        page.get_by_text("Online street tiles").click()
    expect(canvas(page).locator("#credit")).to_contain_text("OpenStreetMap contributors")
