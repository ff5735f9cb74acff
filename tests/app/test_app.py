import io
import re
import shutil
import socket

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from trajflow_core import earth
from trajflow_core.bundled import bundled

SHINJUKU, UENO = (35.690, 139.700), (35.714, 139.777)


def canvas(page):
    return page.frame_locator("iframe")


def wait_for_trips(page, legend=r": 20$"):
    expect(canvas(page).locator("#legend")).to_have_text(re.compile(legend))
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def field(page, name):
    return page.get_by_label(name, exact=True)


def enter(page, name, text):
    field(page, name).fill(text)
    field(page, name).press("Enter")


def choose(page, name, option):
    page.get_by_role("combobox", name=name, exact=True).click()
    page.get_by_role("option", name=option).click()


def typed_point(page, name):
    return tuple(map(float, field(page, name).input_value().split(",")))


def centre(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def coloured_pixels(page):
    """The backdrop is pale or grey: only trips, and their small legend, are strongly coloured."""
    pixels = np.asarray(Image.open(io.BytesIO(page.locator("iframe").screenshot())).convert("RGB"))
    return (np.ptp(pixels, axis=2) > 60).sum()


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.suggested_filename == "simulated_trips.csv"
    return pd.read_csv(download.value.path())


def test_first_screen_draws_trips_labelled_simulated(page, port):
    wait_for_trips(page)
    expect(page.get_by_text("learned from simulated trips")).to_be_visible()
    expect(canvas(page).locator("#places")).to_contain_text(re.compile("Tokyo|Shinjuku|Ikebukuro"))
    assert coloured_pixels(page) > 700
    # A server that listened on every address would answer on the rest of the loopback range too.
    with pytest.raises(OSError), socket.create_connection(("127.0.0.2", port), timeout=2):
        pass


def test_click_two_points_then_drag_one_and_the_view_stays_put(page):
    wait_for_trips(page)
    canvas(page).get_by_label("Zoom in").click()  # a view that the app would not choose
    x, y = centre(page.locator("iframe"))
    origin, destination = canvas(page).locator("#origin"), canvas(page).locator("#destination")

    page.mouse.click(x - 150, y + 40)
    expect(page.get_by_test_id("stAlert")).to_contain_text("Click the map to set the destination")
    page.mouse.click(x + 120, y - 90)
    wait_for_trips(page)
    start, end = typed_point(page, "Origin"), typed_point(page, "Destination")
    east, north = (step := earth.to_plane(*end) - earth.to_plane(*start)).real, step.imag
    assert east > 0
    assert north / east == pytest.approx(130 / 270, abs=0.01)

    before = field(page, "Destination").input_value()
    drag(page, centre(destination), (x + 120, y + 40))
    expect(field(page, "Destination")).not_to_have_value(before)
    wait_for_trips(page)
    assert typed_point(page, "Origin") == start
    assert typed_point(page, "Destination") == pytest.approx(
        (start[0], end[1]), abs=(end[1] - start[1]) / 100
    )
    assert centre(origin) == pytest.approx((x - 150, y + 40), abs=2)

    drag(page, (x, y + 150), (x + 100, y + 150))  # pans, and is no click
    assert x - 110 < centre(origin)[0] < x - 40
    assert typed_point(page, "Origin") == start


def test_a_typed_journey_is_what_is_downloaded(page):
    wait_for_trips(page)
    enter(page, "Origin", "35.690, 139.700")
    enter(page, "Destination", "35.714 139.777")
    choose(page, "Mode", "BUS")
    enter(page, "Trips", "7")
    wait_for_trips(page, "^BUS: 7$")
    trips = downloaded(page).groupby("trip_id")
    assert trips["mode"].first().tolist() == ["BUS"] * 7
    for fixes, place in ((trips.first(), SHINJUKU), (trips.last(), UENO)):
        assert earth.distance(fixes["lat"], fixes["lon"], *place).max() < 50


def test_mistakes_get_messages_and_a_folder_loads(page, tmp_path):
    wait_for_trips(page)
    enter(page, "Origin", "139.7, 35.69")
    expect(page.get_by_test_id("stAlert")).to_contain_text("Write the origin as latitude, longitude")
    expect(canvas(page).locator("#legend")).to_be_empty()

    choose(page, "Model", "A model folder")
    expect(page.get_by_test_id("stAlert")).to_contain_text("Type the path of a model folder")
    name = "**my** ![model](x.png) <b>:red[$1$]"
    enter(page, "Folder", str(tmp_path / name))
    expect(page.get_by_test_id("stAlert")).to_contain_text(name)

    enter(page, "Folder", str(shutil.copytree(bundled("checkpoints/japan"), tmp_path / "mine")))
    wait_for_trips(page)
    expect(canvas(page).locator("#origin")).to_be_in_viewport()
    enter(page, "Destination", "33.590, 130.421")  # Fukuoka, which the first model would refuse
    enter(page, "Trips", "3")
    wait_for_trips(page, ": 3$")
