"""Starting the app by its command, and using it in Chromium as a user does."""

import os
import re
import shutil
import socket
import subprocess
import sysconfig
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

# Set TRAJFLOW_COMMAND to test another installation.
COMMAND = os.environ.get("TRAJFLOW_COMMAND") or shutil.which("trajflow", path=sysconfig.get_path("scripts"))
PATIENCE = 300_000  # milliseconds: the first run compiles the kernels
# A list closes when the page scrolls, and the browser reports a scroll a frame later.
SCROLL_TO = """async (element) => {
    element.scrollIntoView({ block: "center" });
    for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
}"""

expect.set_options(timeout=PATIENCE)


@contextmanager
def serving(home, **environment):
    """Yield the address of an app whose workspace is `home`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [COMMAND, "app", "--port", str(port), "--no-browser"]
    env = os.environ | {"PYTHONUNBUFFERED": "1", "TRAJFLOW_HOME": str(home), **environment}
    with subprocess.Popen(command, cwd=home, stdout=subprocess.PIPE, text=True, env=env) as server:
        try:
            assert f"http://127.0.0.1:{port}" in next(line for line in server.stdout if "URL" in line)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def new_tab(browser, address):
    page = browser.new_page(
        base_url=address, viewport={"width": 1100, "height": 800}, reduced_motion="reduce"
    )
    page.set_default_timeout(PATIENCE)
    return page


def canvas(page):
    return page.locator("iframe").first.content_frame  # the last view's may linger for a moment


def settle(page):
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def wait_for_legend(page, pattern):
    expect(canvas(page).locator(".legend").last).to_have_text(re.compile(pattern))
    settle(page)


def wait_for_alert(page, text):
    expect(page.get_by_test_id("stAlert").filter(has_text=text)).to_be_visible()
    settle(page)


def field(page, name):
    return page.get_by_label(name, exact=True)


def enter(page, name, text):
    field(page, name).fill(text)
    field(page, name).press("Enter")


def choose(page, name, option):
    box = page.get_by_role("combobox", name=name, exact=True)
    box.evaluate(SCROLL_TO)
    box.click()
    page.get_by_role("option", name=option, exact=True).click()


def control(page, name):
    """A button, a view or a link."""
    button, view, link = (
        page.get_by_role(role, name=name, exact=True) for role in ("button", "radio", "link")
    )
    return button.or_(view).or_(link).filter(visible=True).first


def visit(page, name):
    press(page, name)
    expect(page).to_have_title(f"{name} · TrajFlow")
    settle(page)


def press(page, name):
    control(page, name).click()


def upload(page, label, path):
    page.get_by_test_id("stFileUploader").filter(has_text=label).locator("input").set_input_files(path)
    expect(control(page, f"Uploaded Remove {path.name}")).to_be_visible()
    settle(page)


def download(page, name="Download"):
    with page.expect_download() as started:
        press(page, name)
    return started.value.path().rename(started.value.path().with_name(started.value.suggested_filename))


def centre(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()
