"""The app as a user meets it: started by its command, and opened in Chromium."""

import pytest

from tests.ui.driving import chromium, new_tab, serving


@pytest.fixture(scope="module")
def served_home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def address(served_home):
    with serving(served_home, OMP_NUM_THREADS="1") as address:
        yield address


@pytest.fixture(scope="module")  # Playwright allows one at a time, and other folders start their own
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, address):
    """A new tab. The test fails on a script error, a traceback or a request to another host."""
    page, faults = new_tab(browser, address), []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    page.route(lambda url: not url.startswith(f"{address}/"), refuse)
    yield page
    faults += page.get_by_test_id("stException").all_inner_texts()
    page.close()
    assert not faults


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty workspace, for tests without a browser."""
    monkeypatch.setenv("TRAJFLOW_HOME", str(tmp_path / "home"))
    return tmp_path / "home"
