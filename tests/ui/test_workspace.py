import json
import shutil
import time
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import geopandas
import numpy as np
import pytest
import shapely
from town import LAT, LON, degrees, town, trained

from trajflow_core import TrajFlowError, load_model
from trajflow_core.files import prepare
from trajflow_core.model import held_out
from trajflow_core.ui.workspace import datasets, models, regions, runs, scores, splits

SHIPPED = "Central Tokyo (simulated)"
TRIANGLE = shapely.Polygon([(LON - 0.01, LAT - 0.01), (LON + 0.07, LAT - 0.01), (LON - 0.01, LAT + 0.05)])

pytestmark = pytest.mark.usefixtures("home")


@pytest.mark.parametrize(
    "name", ["", "..", "../out", "a/b", "a\\b", "/out", ".hidden", "a.", "x" * 61, "a\n"]
)
def test_a_name_cannot_lead_elsewhere(name, tmp_path):
    with pytest.raises(TrajFlowError, match="Give a name"):
        regions.add(name, TRIANGLE)
    assert not list(tmp_path.iterdir())


def test_a_name_is_never_overwritten():
    regions.add("東京 west", TRIANGLE)
    for name in ("東京 WEST", "Japan"):
        with pytest.raises(TrajFlowError, match="is taken"):
            regions.add(name, shapely.box(0, 0, 1, 1))
    assert regions.read("東京 west").polygon == TRIANGLE


def test_data_keeps_the_summary_of_its_first_reading():
    fixes = town(20).to_pandas()
    fixes.loc[3, ["lat", "lon"]] = 0
    datasets.add("mine", *prepare(fixes))
    trips, summary = datasets.read("mine")
    assert len(trips.time) == len(fixes) - 1
    assert summary.dropped == {"position (0, 0)": 1}


def test_a_workspace_of_0_2_0_opens_whole(home):
    """The folder was written by that version, from made-up trips."""
    shutil.copytree(Path(__file__).with_name("workspace-0.2.0"), home)
    trips, summary = datasets.read("town")
    assert (len(trips), summary.people, summary.dropped) == (40, 4, {"position (0, 0)": 1})
    saved = json.loads((home / "data/no ids/summary.json").read_text())["remarks"]
    assert saved and list(map(str, datasets.read("no ids")[1].remarks)) == saved
    assert len(regions.read("square").select(trips)) == 40

    model = load_model(folder := models.folder_of("mine"))
    assert len(model.generate(5)) == 5 and scores.read(folder).keys() == {*scores.SAVED_SCORES, "Scored on"}
    assert splits.training_split(trips, model) is not None
    assert "Do not share" in ZipFile(BytesIO(models.archive("mine"))).read("README.txt").decode()
    (run,) = runs.every()
    assert (run.job, run.state) == (runs.TrainingJob("no ids", "square", "default", 1, 3, 0), "failed")
    assert "no user ids" in run.status["error"]


def rezipped(change):
    with ZipFile(BytesIO(models.archive(SHIPPED))) as source, ZipFile(content := BytesIO(), "w") as zipped:
        for name, data in change({name: source.read(name) for name in source.namelist()}).items():
            zipped.writestr(name, data)
    return content


def test_only_the_model_is_taken_from_an_archive(home, tmp_path):
    extras = {"../../out.txt": b"x", "notes.txt": b"x"}
    models.add_archive("mine", rezipped(lambda files: {f"sub/{n}": files[n] for n in files} | extras))
    assert load_model(home / "models/mine").card == load_model("central-tokyo").card
    assert sorted(path.suffix for path in tmp_path.rglob("*.*")) == [".json", ".parquet", ".safetensors"]


def test_a_bad_archive_gets_a_message_and_leaves_nothing(home, monkeypatch):
    archives = {
        "cannot be read": BytesIO(b"no zip"),
        "model.json 0 times": rezipped(lambda files: {"other.json": b"{}"}),
        "damaged": rezipped(lambda files: {name: data + b" " for name, data in files.items()}),
    }
    for message, archive in archives.items():
        with pytest.raises(TrajFlowError, match=message):
            models.add_archive("mine", archive)
    monkeypatch.setattr(models, "MAX_ARRAY_BYTES", 1000)
    with pytest.raises(TrajFlowError, match="larger than"):
        models.add_archive("mine", rezipped(dict))
    assert not list((home / "models").iterdir())


def test_models_are_judged_only_on_trips_that_none_of_them_learned():
    regions.add("triangle", TRIANGLE)
    trips, triangle, everywhere = town(600), regions.read("triangle"), regions.Region(None)
    inside = triangle.select(trips)
    assert 100 < len(inside) < len(regions.Region(triangle.box).select(trips))
    model = trained(inside, steps=20, region=triangle.box)
    held = set(inside.table["trip_id"][held_out(inside, model.card)])

    real, train, left_out = splits.unseen_trips(trips, [model], everywhere)
    assert left_out == {
        "used in training": len(inside) - len(held),
        "outside the model's region": len(trips) - len(inside),
    }
    assert set(real.table["trip_id"]) == held
    assert set(train.table["trip_id"]) == set(inside.table["trip_id"]) - held

    real, *_ = splits.unseen_trips(trips, [model, other := trained(trips, steps=20)], everywhere)
    assert set(real.table["trip_id"]) == held & set(trips.table["trip_id"][held_out(trips, other.card)])

    real, train, left_out = splits.unseen_trips(town(50, seed=1), [model], everywhere)
    assert (len(real), train, left_out) == (50, None, {})
    with pytest.raises(TrajFlowError, match="another part of the world"):
        splits.unseen_trips(trips, [load_model("japan")], everywhere)


def ended(run):
    while run.state in ("running", "stopping"):
        time.sleep(0.1)
    return run.state


def test_a_stopped_run_resumes_to_a_scored_model(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    datasets.add("town", *prepare(town(300)))
    runs.start("mine", runs.TrainingJob("town", regions.EVERYWHERE, "default", 10, 3, 0, privacy=False))
    (run,) = runs.every()
    run.stop()
    assert ended(run) == "stopped"
    assert "mine" not in models.names()
    run.resume(minutes=0.001)
    assert ended(run) == "finished"
    assert load_model(models.folder_of("mine")).card.trips == 300
    assert "held-out trips of town" in scores.read(models.folder_of("mine"))["Scored on"]


def test_too_few_people_train_with_a_network_and_the_owners_record_stays_at_home(monkeypatch, tmp_path):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    datasets.add("few", *prepare(trips := town(300, people=20)))
    runs.start("mine", runs.TrainingJob("few", regions.EVERYWHERE, "default", 0.001, 3, 0, epsilon=3))
    (run,) = runs.every()
    assert ended(run) == "failed"
    assert "too few to learn places" in run.status["error"]
    assert "“Protect each person” turned off" in run.status["error"]
    assert run.status["options"] == ["network", "person_per", "privacy"]

    with streets_file(tmp_path / "streets.geojson").open("rb") as upload:
        run.retry(upload)
    assert ended(run) == "finished", run.status
    run.forget()
    assert models.taken() == ["mine"] and models.names()[-1] == "mine"
    model = load_model(models.folder_of("mine"))
    assert (model.card.epsilon, model.record.trips, model.record.people) == (3, 300, 20)
    held = splits.training_split(datasets.read("few")[0], model)[1]
    assert set(held.table["trip_id"]) == set(trips.table["trip_id"][held_out(trips, model.card)])

    with ZipFile(archive := BytesIO(models.archive("mine"))) as zipped:
        assert sorted(name[:5] for name in zipped.namelist()) == ["READM", "array", "model", "netwo"]
        assert zipped.read("README.txt").decode().splitlines() == [model.card.guarantee, model.card.network]
    models.add_archive("received", archive)
    assert splits.training_split(trips, load_model(models.folder_of("received"))) is None
    models.add_folder("copy", models.folder_of("mine"))
    assert load_model(models.folder_of("copy")).record == model.record


def streets_file(path):
    north = np.linspace(0, 3000, 11)[:, None] + 1j * np.linspace(0, 3000, 11)
    lines = [shapely.linestrings(*degrees(line)[::-1]) for line in (*north, *north.T)]
    geopandas.GeoSeries(lines, crs=4326).to_file(path)
    return path
