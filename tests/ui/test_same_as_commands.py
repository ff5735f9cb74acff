"""For the same inputs and seed, each page's figures and files are those of its command."""

import json
import re
from unittest.mock import patch

import pandas as pd
import pytest

from tests.ui.scripted import (
    SAMPLE,
    add_data,
    add_model,
    control,
    download,
    enter,
    opened,
    press,
    real_trips,
    said,
    show,
    unescaped,
    upload,
    visit,
    zones_and_matrix,
)
from trajflow_core import read_trips, write_trips
from trajflow_core.auditing import checks
from trajflow_core.cli import main
from trajflow_core.evaluation.html import comparison as html_comparison
from trajflow_core.evaluation.score_table import COLUMNS
from trajflow_core.model import held_out
from trajflow_core.ui.workspace import audits, datasets, models, spending

pytestmark = pytest.mark.usefixtures("home")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs one in the test's folder, and gives what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        capsys.readouterr()
        main([*line.split(), *map(str, more)])
        return capsys.readouterr().out

    return run


def test_data_and_compression(command, tmp_path):
    fixes = real_trips(slice(30)).to_pandas().rename(columns={"lat": "up"})
    fixes.assign(fare=fixes["trip_id"].astype(int) % 2).to_csv(log := tmp_path / "log.csv", index=False)
    app = upload(opened("Data", "Add your data"), "Upload GPS logs", log)
    assert "“Latitude column” and “Longitude column”" in said(app)
    assert list(app.dataframe[0].value)[-3:] == ["up", "lon", "fare"]
    enter(
        app,
        Latitude_column="up",
        Mode_column="(none)",
        Keep_rows_where=["fare"],
        Keep_the_dates="..2024-04-12",
    )
    press(enter(app, fare_is=["1"]), "Use these trips")
    options = "--column lat=up --column mode= --modes infer --where fare=1 --dates ..2024-04-12"
    summary = json.loads(command(f"prepare log.csv -o out.parquet --json {options}"))
    trips, own = datasets.read("log")
    assert 0 < len(trips) < 15 and trips.to_pandas().equals(read_trips("out.parquet").to_pandas())
    assert own.to_dict() | {"remarks": []} == summary | {"remarks": []}

    shown = visit(app, "Compression").dataframe[-1].value
    assert "No points for dct" in said(app)
    expected = pd.DataFrame(json.loads(command("compress out.parquet --json")))
    assert shown.to_numpy() == pytest.approx(
        expected.pivot(index="method", columns="k", values="dtw_km").to_numpy()
    )


def test_generate(command, tmp_path):
    def same(file, line):
        command(f"generate central-tokyo --seed 3 -o own.{file.name.partition('.')[2]} {line}")
        return file.read_bytes() == next(tmp_path.glob(f"own.{file.name.partition('.')[2]}")).read_bytes()

    app = opened("Generate")
    enter(
        app,
        Origin="35.69, 139.7",
        Destination="35.714, 139.777",
        Mode="BUS",
        Departure="9:10",
        Minutes=65,
        Seed=3,
    )
    journey = "--origin 35.69,139.7 --destination 35.714,139.777 --mode BUS --depart 9:10 --duration 65 -n 20"
    assert same(download(app, tmp_path), journey)
    assert app.metric[1].value == "1 h 5 min"

    control(show(app, "Population"), "Trips to generate").set_value(200)
    assert same(download(enter(app, Date="2024-04-06"), tmp_path), "-n 200 --date 2024-04-06")
    file = download(enter(app, Format="Volumes CSV", Total_trips=5000), tmp_path)
    command("volumes central-tokyo -n 200 --seed 3 --date 2024-04-06 --total 5000 -o volumes.csv")
    assert file.read_bytes() == (tmp_path / "volumes.csv").read_bytes()

    zones, matrix = zones_and_matrix(tmp_path, 260)
    upload(upload(show(app, "Scenario"), "Zones", zones), "OD matrix", matrix)
    file = download(enter(app, Format="OD table"), tmp_path)
    assert same(file, "--od-matrix od.csv --zones zones.geojson --date 2024-04-06")
    assert "note" in app.warning[0].value

    download(show(app, "Population"), tmp_path)  # with the same zones, which most of it lies outside
    assert re.search(r"\d+ of 200 trips have an end outside the zones", said(app))


def test_plan(command, tmp_path):
    app = opened("Plan", "Travel times")
    enter(
        app,
        Mode=["CAR"],
        Hours="8-9",
        Closed_roads=["Asamori-dori"],
        Seed=2,
        Places="35.681, 139.767\nShinjuku",
    )
    times = pd.read_csv(download(press(app, "Work out the times"), tmp_path))
    (tmp_path / "closed.txt").write_text("Asamori-dori")
    (tmp_path / "places.csv").write_text("name,lat,lon\nTokyo,35.681,139.767\nShinjuku,35.69,139.7\n")
    study = "central-tokyo --mode CAR --close closed.txt --seed 2"
    command(f"times {study} --hours 8-9 places.csv -o times.csv")
    assert times.iloc[:, 2:].equals(pd.read_csv("times.csv").iloc[:, 2:]) and len(times) == 2

    file = download(enter(show(app, "Volumes and closures"), Format="CSV", Hours="6-20"), tmp_path)
    printed = command(f"volumes {study} --hours 6-20 -n 3000 -o volumes.csv")
    assert file.read_bytes() == (tmp_path / "volumes.csv").read_bytes()
    assert app.metric[0].value != "0" and f"affect {app.metric[0].value} trips" in printed


def test_compare_and_the_models_scores(command, tmp_path):
    trips = add_data("mine", real_trips(slice(800)))
    held = held_out(trips, add_model("own", trips, epsilon=3.0).card)
    write_trips(trips.take(held), "real.parquet")
    write_trips(trips.take(~held), "train.parquet")
    command("generate --like real.parquet -o generated.parquet", models.folder_of("own"))
    scores = json.loads(command("evaluate real.parquet generated.parquet --train train.parquet --json"))[
        "scores"
    ]

    app = opened("Compare", data="mine", model="own")
    table = app.table[0].value.rename(index=unescaped, columns=unescaped).rename(columns={"own": "generated"})
    figures = {
        heading: name for heading, (name, _) in COLUMNS.items() if scores["generated"].get(name) is not None
    }
    assert {"Density 50 m", "AUC", "Fréchet km"} <= figures.keys() and len(scores) == 4
    for row, own in scores.items():
        expected = {
            heading: "" if own[name] is None else f"{own[name]:.3f}" for heading, name in figures.items()
        }
        assert table[row][list(figures)].map(unescaped).to_dict() == expected
    assert f"None of the {held.sum()} real trips was used in training" in said(app)
    assert "too few to judge a model" in said(app)

    with patch.object(html_comparison, "Releases", wraps=html_comparison.Releases) as releases:
        report = download(app, tmp_path, "Download the report").read_text()
    assert len(releases.call_args.args[0]) == len(held)  # all trips: who is held out depends on other people
    assert f"Left out: {(~held).sum()} used in training" in report and "at epsilon 2" in report
    assert download(app, tmp_path, "Download the report").read_text() == report  # noise is drawn once
    assert spending.of("mine") == [("report", 2, 1e-6)]

    row = press(visit(app, "Models"), "Score it on the chosen data").table[0].value.iloc[-1].map(unescaped)
    assert row["Fréchet km"] == f"{scores['generated']['frechet_km']:.3f}"
    assert row["Scored on"] == f"{held.sum()} unseen trips of mine"


def test_privacy(command, tmp_path, monkeypatch):
    monkeypatch.setattr(checks, "FULL", checks.AuditSize(60, 50, 100, 1, 1))
    trips = real_trips()
    is_member = trips.table["user_id"].astype(int).to_numpy() % 2 == 0
    add_model("own", add_data("members", trips.take(is_member)))
    add_data("others", trips.take(~is_member))
    app = opened("Privacy", model="own", data=SAMPLE)  # it finds the model's data by itself
    press(enter(app, **{"Other people's trips": "others"}), "Audit this model")
    files = models.folder_of("own"), datasets.file_of("members"), datasets.file_of("others")
    printed = json.loads(command("audit --json --html audit.html", *files))
    assert printed["headline"] == app.subheader[0].value and "This map shows real trips" in said(app)
    assert audits.read("own").figures()["findings"] == printed["findings"]

    # In another tab, or after a restart.
    app = opened("Models", model="own")
    assert app.table[0].value["Audit"].iloc[-1] in ("pass", "fail", "cannot tell")
    report = download(visit(app, "Privacy"), tmp_path, "Download the report")
    assert report.read_text() == (tmp_path / "audit.html").read_text()
