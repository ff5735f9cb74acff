"""Time the app in Chromium: its first start, a click, and each page with large data.

python benchmarks/app.py [TRIPS]     (by default, 40,000 simulated trips)
"""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.app import driving as user
from trajflow_core import simulate
from trajflow_core.files import prepare
from trajflow_core.model import train
from trajflow_core.ui.layers import MAX_PATHS
from trajflow_core.ui.page import pages
from trajflow_core.ui.workspace import datasets, models

CLICKS = 5
# In every frame, the time of the last click, and of the last thing that the server or the page sent it.
STOPWATCH = """
addEventListener("click", () => (window.clicked = performance.now()), true);
addEventListener("message", ({ data }) => data.args?.content !== window.content
    && Object.assign(window, { content: data.args?.content, sent: performance.now() }));
window.WebSocket = class extends WebSocket {
    constructor(...parts) {
        super(...parts);
        this.addEventListener("message", () => (window.heard = performance.now()));
    }
};
"""


def wait_until_drawn(page):
    user.canvas(page).locator(".panel[data-drawn]").first.wait_for()


def first_start(browser):
    with TemporaryDirectory() as home:
        start = time.perf_counter()
        with user.serving(home, NUMBA_CACHE_DIR=home) as address, user.new_tab(browser, address) as page:
            page.goto("/")
            wait_until_drawn(page)
            print(f"First start, with no kernel compiled, to a map: {time.perf_counter() - start:.1f} s")


def clicks(page):
    page.goto("/Generate")
    user.wait_for_legend(page, ": 20$")
    user.enter(page, "Trips", "50")
    user.wait_for_legend(page, ": 50$")
    (x, y), frame, seconds = user.centre(page.locator("iframe")), page.frames[1], []
    for click in range(CLICKS):
        page.mouse.click(x - 150, y + 30 * (click - 3))
        user.wait_for_legend(page, "^$")
        rest(page)
        page.mouse.click(x + 150, y - 30 * (click - 3))
        user.wait_for_legend(page, ": 50$")
        seconds.append(frame.evaluate("sent - clicked") / 1000)
    print(
        f"Click to 50 trips in the map's frame: median {np.median(seconds):.2f} s, most {max(seconds):.2f} s"
    )


def rest(page):
    """Without a graphics card, drawing would hold up whatever is timed next."""
    page.screenshot(clip={"x": 0, "y": 0, "width": 1, "height": 1})


def visit(page, name):
    user.press(page, name)
    page.wait_for_function("heard > clicked")
    page.wait_for_url(f"**/{name}?*")
    page.wait_for_timeout(300)
    user.settle(page)
    assert not page.get_by_test_id("stException").count()
    rest(page)
    return page.evaluate("heard - clicked") / 1000


def visits(page, count):
    page.goto("/Generate?data=large&model=large")
    user.wait_for_legend(page, ": 20$")
    first, again = ({name: visit(page, name) for name in pages()} for _ in range(2))
    print(f"With {count:,} trips, from a click on a page's link to the server's last message:")
    for name in pages():
        print(f"  {name:12} {again[name]:5.2f} s warm, {first[name]:5.2f} s at first")
    start = time.perf_counter()
    user.press(page, "Data")
    user.wait_for_legend(page, r"\d")
    wait_until_drawn(page)
    rest(page)
    print(f"{min(count, MAX_PATHS):,} paths on the screen: {time.perf_counter() - start:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trips", nargs="?", type=Path)
    trips, summary = prepare(parser.parse_args().trips or simulate(40_000, region="central-tokyo"))
    with TemporaryDirectory() as home, user.chromium() as browser:
        first_start(browser)
        os.environ["TRAJFLOW_HOME"] = home
        datasets.add("large", trips, summary)
        train(datasets.read("large")[0], models.folder_of("large"), minutes=0.1)
        with user.serving(home) as address, user.new_tab(browser, address) as page:
            page.add_init_script(STOPWATCH)
            clicks(page)
            visits(page, len(trips))


if __name__ == "__main__":
    main()
