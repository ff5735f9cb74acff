import re
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from bends import HOME, bends, trips_along
from bs4 import BeautifulSoup

from trajflow_core import Advice, Option, TrajFlowError, write_trips
from trajflow_core.cli import main
from trajflow_core.cli.flags import as_flag
from trajflow_core.files import read_dataset
from trajflow_core.paper.reproduction import assemble, job, reproduce, running
from trajflow_core.paper.reproduction.experiment import RegionFiles, read_json, write_json
from trajflow_core.paper.reproduction.running import split
from trajflow_core.paper.reproduction.scoring import Scorer
from trajflow_core.paper.reproduction.tables import DENSITIES, comparison

ODD_MODE = "<B>$\\X$"
SMALL = ["--width=8", "--set=backbone=lstm", "--set=blocks=1", "--set=batch=16"]
SMALL += ["--minutes=0.001", "--test-trips=20", "--jobs=2"]


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    """A folder in which the default failed, for want of people to protect, and the command that made it."""
    folder, trips = tmp_path_factory.mktemp("experiment"), bends(200)
    write_trips(replace(trips, table=trips.table.replace("CAR", ODD_MODE)), folder / "trips.parquet")
    command = ["reproduce", str(folder / "trips.parquet"), "-o", str(folder / "out"), *SMALL, "--no-report"]
    command += ["--region=-1,29,1,31", "--epsilon=1", "--min-people=5"]
    assert main([*command, "--recipes=default,paper-no-fm"]) == 1
    return folder / "out", command


@pytest.fixture
def in_this_process(monkeypatch):
    """Spares further jobs the import of torch. Those of `experiment` have processes of their own."""

    def call(command, **_):
        try:
            job.main(*command[3:])
        except SystemExit:
            return 1
        return 0

    monkeypatch.setattr(running, "subprocess", SimpleNamespace(call=call))


def test_a_failed_job_loses_no_other(experiment):
    folder, _ = experiment
    assert "too few to learn" in RegionFiles(folder, "-1,29,1,31").work("default.log").read_text()
    table = pd.read_csv(folder / "table1.csv").set_index("method")
    assert list(table.index) == [
        "paper-no-fm",
        "other real trips",
        "replay of nearest trip",
        "straight lines",
    ]
    assert table["paired_frechet_median"]["straight lines"] == pytest.approx(0.6, abs=0.06)
    assert table.loc["paper-no-fm", ["budget_minutes", "width", "test_trips"]].tolist() == [0.001, 8, 20]
    assert set(table["region"]) == {"'-1,29,1,31"}  # text, not a formula
    for name in ("table3", "table4"):
        assert pd.read_csv(folder / f"{name}.csv")["steps"].tolist() == [10, 50, 100, 200, 300]
    assert len(pd.read_csv(folder / "table2.csv")) == 7 * 4
    assert not (folder / "report.html").exists()


def test_a_failed_job_reports_its_options_as_flags(experiment, in_this_process, capsys):
    folder, command = experiment
    assert main([*command, "--recipes=default"]) == 1
    error = read_json(RegionFiles(folder, "-1,29,1,31").error("default"))
    advice = Advice(error["text"], tuple(Option(*option) for option in error["options"]))
    assert "too few to learn" in advice.text and advice.spelled(as_flag) in capsys.readouterr().err


def test_the_default_recipe_has_no_privacy_unless_told(in_this_process, tmp_path):
    lines = []
    assert not reproduce(
        bends(200), tmp_path, recipes=["default"], minutes=0.001, test_trips=20, log=lines.append
    )
    assert "without privacy" in lines[0]
    assert assemble(tmp_path, report=False)["table1"]["epsilon"].isna().all()
    with pytest.raises(TrajFlowError, match="differ in epsilon"):
        reproduce(bends(200), tmp_path, recipes=["default"], minutes=0.001, test_trips=20, epsilon=4)


def test_repeating_runs_nothing_again_and_another_budget_is_refused(experiment, capsys):
    _, command = experiment
    assert main([*command, "--recipes=paper-no-fm"]) == 0
    assert "0 jobs to run" in capsys.readouterr().err
    assert main([*command, "--recipes=paper-no-fm", "--minutes=2"]) == 1
    assert "differ in minutes" in capsys.readouterr().err


def test_the_report_is_made_from_the_results_alone(experiment, tmp_path):
    shutil.copytree(experiment[0] / "results", tmp_path / "results")
    files = RegionFiles(tmp_path, "-1,29,1,31")
    (row,) = (row for row in read_json(files.scores("paper-no-fm"))["rows"] if row["main"])
    twin = row | {"method": "default", "research": False, "device": "<script>"}
    write_json(files.scores("default"), {"rows": [twin]})
    shutil.copy(files.simplified("paper-no-fm"), files.simplified("default"))

    assert main(["reproduce", "-o", str(tmp_path)]) == 0
    assert pd.read_csv(tmp_path / "comparison.csv")["excess_ratio"].tolist() == [1] * 4
    page = BeautifulSoup((tmp_path / "report.html").read_text(encoding="utf-8"), "html.parser")
    numbers = re.findall(r"(?:Figures?|and) (\d+)", " ".join(c.text for c in page("figcaption")))
    assert set(map(int, numbers)) == {2, 4, 5, 6, 7, 8, 9, 10, 11, 12}
    assert len(page("table")) == 5 and not page("script") and "<script>" in page.text
    assert all(tag.get("src", tag.get("href")).startswith("data:") for tag in page.select("[src], [href]"))
    assert "://" not in str(page) and "protected at epsilon 1" in page.text


def test_scores_of_trips_moved_300_metres():
    lines = HOME + 9000j * np.arange(3)[:, None] + np.array([0, 2000])
    row = Scorer(read_dataset(trips_along(lines, "CAR")))(
        read_dataset(trips_along(lines[::-1] + 300j, "CAR"))
    )
    assert row["nearest_frechet_median"] == pytest.approx(0.3, rel=0.01)
    assert row["nearest_dtw_median"] == pytest.approx(120 * 0.3, rel=0.01)
    assert row["paired_frechet_median"] == pytest.approx(17.7, rel=0.01)
    assert row["density_200m"] == pytest.approx(np.log(2))


@pytest.mark.parametrize(
    ("default", "paper", "reached"), [(1.5, 2, "yes"), (1.6, 2, "no"), (0.5, 0.8, "yes"), (0.85, 0.8, "no")]
)
def test_the_aim_is_half_the_excess_of_the_best_research_recipe(default, paper, reached):
    scores = {"default": default, "default-no-flow": 0, "paper": paper, "trajgan": 9, "replay": 1, "lines": 3}
    rows = pd.DataFrame(dict.fromkeys([*DENSITIES, "paired_frechet_median"], scores)).reset_index(
        names="method"
    )
    kinds = {"research": [False, False, True, True, None, None], "reference": rows.index >= 4}
    table = comparison(rows.assign(region="all", budget_minutes=2, **kinds))
    assert (
        table[["best_reference", "best_other", "reached"]].to_numpy().tolist()
        == [["replay", "paper", reached]] * 4
    )


def test_a_split_keeps_each_persons_day_on_one_side():
    training, test = split(bends(1000), 120, 0)
    days = [set(zip(part.table["user_id"], part.departure.date, strict=True)) for part in (training, test)]
    assert not days[0] & days[1]
    assert len(training) + len(test) == 1000 and 120 <= len(test) <= 200


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recipes": ["best"]}, "Unknown recipe"),
        ({"regions": ["japan"]}, "inside the region"),
        ({"settings": {"width": 7}}, "width"),
        ({"minutes": 0}, "minutes"),
        ({"jobs": 0}, "jobs"),
        ({"epsilon": 0}, "Epsilon"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(options, message, tmp_path):
    with pytest.raises(TrajFlowError, match=message):
        reproduce(bends(200), tmp_path, **options)
    with pytest.raises(TrajFlowError, match="holds no results"):
        assemble(tmp_path)
