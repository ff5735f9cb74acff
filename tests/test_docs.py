"""The manual works as written: its snippets run, its commands parse, and its names and links resolve."""

import doctest
import pkgutil
import re
import shlex
import shutil
from pathlib import Path

import pytest
from town import town, trained

import trajflow_core
from trajflow_core import Model, write_trips
from trajflow_core.auditing import checks
from trajflow_core.cli import parse_arguments
from trajflow_core.evaluation import compression

ROOT = Path(__file__).parents[1]
PAGES = {
    page: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
MOST_TRIPS = 200
TINY = {"steps": 5, "width": 8}
NAMES_OF_0_2_0 = """
    Requests.like Requests.of Requests.repeat Trips.take Trips.to_geopandas Trips.to_pandas Model.generate
    Model.stream audit evaluate load_model read_requests read_trips simulate train write_trips
    evaluation.compression files.prepare files.prepare_batches files.read_trips files.stream_trips
    files.write_trips harmonize.HARMONIZERS harmonize.rdp_within model.RECIPES model.held_out
    simulation.simulate_batches
"""


def in_pages(pattern):
    """A test case for each match in each page."""
    return [
        pytest.param(page, match[1], id=f"{page.name}:{text.count(chr(10), 0, match.start()) + 1}")
        for page, text in PAGES.items()
        for match in re.finditer(pattern, text, re.MULTILINE)
    ]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """The files that snippets may assume, from made-up trips."""
    folder, trips = tmp_path_factory.mktemp("inputs"), town(240, people=24)
    users = trips.table["user_id"]
    kept_back = users.isin(users.unique()[:8]).to_numpy()
    (folder / "logs").mkdir()
    trips.to_pandas().drop(columns="trip_id").to_csv(folder / "logs/fixes.csv", index=False)
    for name, rows in {"train": ~kept_back, "holdout": kept_back, "real": kept_back}.items():
        write_trips(trips.take(rows), folder / f"{name}.parquet")
    model = trained(folder / "train.parquet", 5, folder / "model")
    write_trips(model.generate(MOST_TRIPS), folder / "generated.parquet")
    return folder


@pytest.fixture
def small_and_local(inputs, tmp_path, monkeypatch):
    """Work in a copy of the inputs, with budgets and counts cut down, and call no cluster."""
    train, simulate, stream = trajflow_core.train, trajflow_core.simulate, Model.stream

    def briefly(*arguments, **options):
        if options.get("privacy", True) and "recipe" not in options:
            options["epsilon"] = 100  # at which the inputs' few people stand out of the noise
        return train(*arguments, **options | {"minutes": 0.02, "settings": options.get("settings") or TINY})

    def few(model, requests, **options):
        return stream(model, min(requests, MOST_TRIPS) if isinstance(requests, int) else requests, **options)

    def few_simulated(count, **options):
        return simulate(min(count, MOST_TRIPS), **options)

    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "work"))
    monkeypatch.setattr(trajflow_core, "train", briefly)
    monkeypatch.setattr(trajflow_core, "simulate", few_simulated)
    monkeypatch.setattr(Model, "stream", few)
    monkeypatch.setattr(checks, "FULL", checks.QUICK)
    monkeypatch.setattr(
        "trajflow_core.runtime.cluster.map_on_cluster", lambda work, tasks, _: map(work, tasks)
    )


@pytest.mark.usefixtures("small_and_local")
@pytest.mark.parametrize(("page", "code"), in_pages(r"^```python\n((?s:.*?))^```"))
def test_a_snippet_runs(page, code):
    for output in re.findall(r'write_trips\(.*"(.+)"\)', code):  # a snippet may make one of the inputs itself
        Path(output).unlink(missing_ok=True)
    exec(compile(code, page.name, "exec"), {})


@pytest.mark.usefixtures("small_and_local")
@pytest.mark.parametrize("function", [trajflow_core.evaluate, trajflow_core.audit, compression])
def test_a_docstrings_example_runs(function):
    (example,) = doctest.DocTestFinder().find(function, globs={function.__name__: function})
    assert doctest.DocTestRunner().run(example).failed == 0


@pytest.mark.parametrize(
    ("page", "command"),
    [*in_pages(r"^ *trajflow ((?:.*\\\n)*.*)"), *in_pages(r"`trajflow (\w+ [^`]+)`")],
)
def test_a_command_parses(page, command):
    words = shlex.split(re.sub(r"[\[\]]|\\\n", "", command), comments=True)
    words = ["1" if word == "N" else word for word in words]
    if words[0] == "simulate" and "-o" not in words:  # named in a sentence, without its output
        words += ["-o", "trips.parquet"]
    assert parse_arguments(words).command == words[0]


@pytest.mark.parametrize(
    "name",
    sorted(
        {name for text in PAGES.values() for name in re.findall(r"\btrajflow_core(?:\.\w+)+", text)}
        | {f"trajflow_core.{name}" for name in NAMES_OF_0_2_0.split()}
    ),
)
def test_a_python_name_resolves(name):
    assert pkgutil.resolve_name(name) is not None


@pytest.mark.parametrize(("page", "link"), in_pages(r"\]\((?!\w+:)([^)]+)\)"))
def test_a_link_resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    assert target.exists()
    if anchor:
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
