"""The app as a user meets it: started by its command, and opened in Chromium."""

import os
import shutil
import socket
import subprocess
import sysconfig

import pytest
from playwright.sync_api import expect, sync_playwright

# Set TRAJFLOW_COMMAND to test another installation.
COMMAND = os.environ.get("TRAJFLOW_COMMAND") or shutil.which("trajflow", path=sysconfig.get_path("scripts"))

expect.set_options(timeout=90_000)  # the first run compiles the kernels


@pytest.fixture(scope="package")
def port(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [COMMAND, "app", "--port", str(port), "--no-browser"]
    options = {"stdout": subprocess.PIPE, "text": True, "env": os.environ | {"PYTHONUNBUFFERED": "1"}}
    with subprocess.Popen(command, cwd=tmp_path_factory.mktemp("elsewhere"), **options) as server:
        try:
            assert f"http://127.0.0.1:{port}" in next(line for line in server.stdout if "URL" in line)
            yield port
        finally:
            server.kill()


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, port):
    """The app in a new tab. The test fails on a script error, a traceback or a request to another host."""
    page = browser.new_page(viewport={"width": 1200, "height": 800})
    faults = []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    page.route(lambda url: not url.startswith(f"http://127.0.0.1:{port}/"), refuse)
    page.goto(f"http://127.0.0.1:{port}")
    expect(page.locator("iframe, [role=alert]").first).to_be_attached()
    assert not page.get_by_role("alert").all_inner_texts()
    yield page
    faults += page.get_by_test_id("stException").all_inner_texts()
    page.close()
    assert not faults
