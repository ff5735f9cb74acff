"""Each feature's page in Chromium, on simulated trips: from a click to the server's last message.

Each size has a server of its own, and its peak memory is that of the session's largest process.
"""

import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from statistics import median

from playwright.sync_api import Page

from tests.ui import driving as user

from ..inputs import CITY, Setup
from ..measuring import Measurement, Results, call
from ..rows import Row
from .features import budget, sizes, warm_up

CLICKS = 3
CLOSURE_TRIPS, CLOSURE_SECONDS = 20_000, 2
# In every frame, the time of the last click or key, and of the last thing that it was sent.
STOPWATCH = """
for (const act of ["click", "keydown"])
    addEventListener(act, () => (window.clicked = performance.now()), true);
addEventListener("message", ({ data }) => data.args?.content !== window.content
    && Object.assign(window, { content: data.args?.content, sent: performance.now() }));
window.WebSocket = class extends WebSocket {
    constructor(...parts) {
        super(...parts);
        this.addEventListener("message", () => (window.heard = performance.now()));
    }
};
"""


def run(setup: Setup) -> Iterator[Row]:
    warm_up(setup)
    yield Row("start to a first map, with no kernel compiled", call(start, setup.scratch("home"), True))
    yield Row("start to a first map", call(start, setup.scratch("home"), False))
    count = setup.count(CLOSURE_TRIPS)
    closing = call(closure, setup.scratch("home"), count)
    target, met = f"{CLOSURE_SECONDS} s", closing.seconds <= CLOSURE_SECONDS
    yield Row(f"a click on the map to a closure's effect on {count:,} trips", closing, "", target, met)
    for count, minutes in sizes(setup):
        inputs = setup.raw_logs(CITY, count, modes=False), setup.simulated_map(CITY)
        whole = call(session, setup.scratch("home"), *inputs, count, minutes).checked()
        for step, seconds in whole.results.items():
            measure = (
                Measurement(error=seconds) if isinstance(seconds, str) else replace(whole, seconds=seconds)
            )
            yield Row(f"{count:,} trips: {step}", measure, budget(step, minutes))


def start(home: str, first: bool) -> Results:
    cache = {"NUMBA_CACHE_DIR": home} if first else {}
    with user.chromium() as browser:
        began = time.perf_counter()
        with user.serving(home, **cache) as address, user.new_tab(browser, address) as page:
            page.goto("/")
            user.canvas(page).locator(".panel[data-drawn]").first.wait_for()
            return {"seconds": time.perf_counter() - began}


def closure(home: str, count: int) -> Results:
    """The median of some clicks, each closing one more road in the shipped Central Tokyo."""
    with user.chromium() as browser, user.serving(home) as address, user.new_tab(browser, address) as page:
        page.add_init_script(STOPWATCH)
        page.goto("/")
        volumes(page, count)
        (x, y), frame, seconds = user.centre(page.locator("iframe")), page.frames[-1], []
        for click in range(CLICKS):
            page.mouse.click(x + 40 * click, y + 25 * click)
            user.control(page, f"Reopen the {click + 1} clicked").wait_for()
            frame.wait_for_function("() => sent > clicked")
            seconds.append(frame.evaluate("sent - clicked") / 1000)
            user.settle(page)
            finish_drawing(page)
        return {"seconds": median(seconds)}


def session(home: str, logs: str, network: str, count: int, minutes: float) -> Results:
    """Each step's seconds, or its error."""
    steps: dict[str, Callable[[Page], float]] = {
        "prepare raw logs and infer modes": partial(prepare, logs=logs, network=network),
        "train, protected, on a network": partial(train, minutes=minutes),
        "evaluate": partial(visit, name="Compare"),
        "compare on maps": partial(press, name="Side by side"),
        "audit": partial(audit, minutes=minutes),
        "compress": partial(visit, name="Compression"),
        "a click on the map to 50 journeys": journey,
        "generate": partial(generate, count=count),
        "volumes": partial(volumes, count=count),
        "times": times,
    }
    results: Results = {}
    with user.chromium() as browser, user.serving(home) as address, user.new_tab(browser, address) as page:
        page.add_init_script(STOPWATCH)
        for name, step in steps.items():
            try:
                results[name] = step(page)
            except Exception:
                return results | {name: traceback.format_exc(0)[:300]}
    return results


def prepare(page: Page, logs: str, network: str) -> float:
    page.goto("/Data")
    press(page, "Add your data")
    user.enter(page, "Or name the network's file on this computer", network)
    response_seconds(page)
    user.enter(page, "Or name a file or folder on this computer", logs)
    user.control(page, "Use these trips").wait_for()
    return response_seconds(page) + press(page, "Use these trips")


def train(page: Page, minutes: float) -> float:
    """Until the model is ready, which includes scoring it. Raw logs are protected by default."""
    visit(page, "Models")
    press(page, "Train a model")
    user.enter(page, "Minutes", str(max(minutes, 0.05)))  # the least that the page takes
    response_seconds(page)
    user.press(page, "Start training")
    user.control(page, "Use this model").wait_for()
    seconds = response_seconds(page)
    press(page, "Use this model")
    return seconds


def audit(page: Page, minutes: float) -> float:
    visit(page, "Privacy")
    user.enter(page, "Minutes", str(max(minutes, 0.1)))  # the least that the page takes
    user.press(page, "Audit this model")
    page.get_by_text("The riskiest generated trips").wait_for()
    return response_seconds(page)


def journey(page: Page) -> float:
    visit(page, "Generate")
    user.wait_for_legend(page, ": 20$")
    user.enter(page, "Trips", "50")
    user.wait_for_legend(page, ": 50$")
    (x, y), frame, seconds = user.centre(page.locator("iframe")), page.frames[-1], []
    for click in range(CLICKS):
        page.mouse.click(x - 150, y + 30 * (click - 1))
        user.wait_for_legend(page, "^$")
        finish_drawing(page)
        page.mouse.click(x + 150, y - 30 * (click - 1))
        user.wait_for_legend(page, ": 50$")
        seconds.append(frame.evaluate("sent - clicked") / 1000)
    return median(seconds)


def generate(page: Page, count: int) -> float:
    press(page, "Population")
    user.enter(page, "Trips to generate", str(count))
    return response_seconds(page)


def volumes(page: Page, count: int) -> float:
    """Of one trip more than `generate` made, since the page would reuse those."""
    visit(page, "Plan")
    user.wait_for_legend(page, "trips, both ways")
    page.get_by_text("Scale and counts").click()
    user.enter(page, "Trips to generate", str(count + 1))
    return response_seconds(page)


def times(page: Page) -> float:
    """Between the page's two example places."""
    press(page, "Travel times")
    return press(page, "Work out the times")


def visit(page: Page, name: str) -> float:
    user.visit(page, name)
    return response_seconds(page)


def press(page: Page, name: str) -> float:
    user.press(page, name)
    return response_seconds(page)


def response_seconds(page: Page) -> float:
    """Wait for the end of the run that the user began, and return its seconds."""
    page.wait_for_function("window.heard > window.clicked")
    page.wait_for_timeout(400)  # for a second run, which the first may begin
    user.settle(page)
    faults = page.get_by_test_id("stException").or_(page.get_by_test_id("stAlertContentError"))
    assert not faults.count(), faults.all_inner_texts()
    finish_drawing(page)
    return page.evaluate("heard - clicked") / 1000


def finish_drawing(page: Page) -> None:
    """Without a graphics card, drawing would hold up whatever is timed next."""
    page.screenshot(clip={"x": 0, "y": 0, "width": 1, "height": 1})
