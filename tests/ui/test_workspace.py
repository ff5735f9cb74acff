import json
import shutil
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock
from zipfile import ZipFile

import pytest
import shapely
from filelock import FileLock, Timeout
from town import LAT, LON, joined, town

from tests.ui.scripted import SAMPLE, SHIPPED, add_data, add_model, real_trips
from trajflow_core import TrajFlowError, load_model
from trajflow_core.files import prepare
from trajflow_core.model import held_out
from trajflow_core.training.run import Progress
from trajflow_core.ui.workspace import (
    changes,
    datasets,
    models,
    regions,
    runs,
    scores,
    spending,
    splits,
    suggested_name,
    worker,
)

OLD = Path(__file__).with_name("workspace-0.2.0")
STATION = """<osm version="0.6"><node id="1" lat="35.739" lon="139.663"><tag k="railway" v="station"/>
<tag k="name" v="&#26716;&#21488;"/><tag k="name:en" v="Sakuradai"/></node></osm>"""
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
    for name in ("東京 WEST", "Japan", "nul"):
        with pytest.raises(TrajFlowError, match="is taken"):
            regions.add(name, shapely.box(0, 0, 1, 1))
    assert regions.read("東京 west").polygon == TRIANGLE


def test_a_suggested_name_keeps_its_vowel_signs_and_is_free():
    assert suggested_name("दिल्ली (2024).v2", []) == "दिल्ली 2024 v2"
    assert suggested_name("Town", ["town", "Town 2"]) == "Town 3"


def test_data_keeps_the_summary_of_its_first_reading():
    fixes = town(20).to_pandas()
    fixes.loc[3, ["lat", "lon"]] = 0
    datasets.add("mine", *prepare(fixes))
    trips, summary = datasets.read("mine")
    assert len(trips.time) == len(fixes) - 1
    assert summary.dropped == {"position (0, 0)": 1}


def test_a_workspace_of_0_2_0_opens_whole(home):
    """The folder was written by that version, from made-up trips."""
    shutil.copytree(OLD, home)
    trips, summary = datasets.read("town")
    assert (len(trips), summary.people, summary.dropped) == (40, 4, {"position (0, 0)": 1})
    saved = json.loads((home / "data/no ids/summary.json").read_text())["remarks"]
    assert saved and list(map(str, datasets.read("no ids")[1].remarks)) == saved
    assert len(regions.read("square").select(trips)) == 40

    model = load_model(models.folder_of("mine"))
    assert len(model.generate(5)) == 5 and scores.read("mine").keys() == {*scores.SAVED_SCORES, "Scored on"}
    assert splits.training_data(model).name == "town"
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


def judged(name):
    model = load_model(models.folder_of(name))
    return splits.Judged(name, model, splits.training_data(model))


def ids(trips):
    return set(trips.table["trip_id"])


def test_models_are_judged_only_on_trips_that_none_of_them_learned():
    regions.add("half", shapely.Polygon([(139.6, 35.6), (139.95, 35.6), (139.6, 35.85)]))
    trips, half, everywhere = add_data("all", real_trips()), regions.read("half"), regions.Region(None)
    inside = half.select(trips)
    assert 100 < len(inside) < len(regions.Region(half.box).select(trips))
    held = inside.take(held_out(inside, add_model("half", inside, region=half.box).card))

    found = splits.trips_to_judge("all", trips, everywhere, [judged("half")])
    assert found.left_out == {
        "used in training": len(inside) - len(held),
        "outside the region of half": len(trips) - len(inside),
    }
    assert ids(found.trips) == ids(held) and not found.unchecked
    assert ids(judged("half").training.learned) == ids(inside) - ids(held)

    # A part of the data under other ids, beside new trips. Far ones stay, as the model is of everywhere.
    of_all = trips.take(held_out(trips, add_model("whole", trips, seed=1).card))
    mixed = joined(trips.take(slice(None, None, -2)), real_trips(slice(400, 410)), town(3))
    found = splits.trips_to_judge("part", mixed, everywhere, [judged("whole")])
    expected = len(ids(of_all) & ids(trips.take(slice(None, None, -2)))) + 13
    assert (len(found.trips), found.left_out) == (expected, {"used in training": len(mixed) - expected})

    with pytest.raises(TrajFlowError, match="Every trip here was used"):
        splits.trips_to_judge(
            "", judged("whole").training.learned, everywhere, [judged("half"), judged("whole")]
        )
    with pytest.raises(TrajFlowError, match="another part of the world"):
        splits.trips_to_judge("", town(3), everywhere, [judged("whole")])
    changes.delete("region", "half")  # as for a colleague, who has the data but not the polygon
    assert (
        "may include training trips"
        in splits.trips_to_judge("all", trips, everywhere, [judged("half")]).account
    )


def test_what_refers_to_data_a_region_or_a_model_follows_its_new_name_and_goes_with_it(home):
    shutil.copytree(OLD, home)
    (run,) = runs.every()
    for kind, name, new in (("data", "no ids", "A"), ("region", "square", "B"), ("data", "town", "C")):
        changes.rename(kind, name, new)
    changes.rename("model", "mine", "D")
    assert (run.job.data, run.job.region, scores.read("D")["Scored on"]) == (
        "A",
        "B",
        "1 held-out trips of C",
    )
    with pytest.raises(TrajFlowError, match="is taken"):
        changes.rename("data", "A", "c")
    for kind, name in (("data", SAMPLE), ("data", ".."), ("model", SHIPPED)):
        with pytest.raises(TrajFlowError, match="You have no"):
            changes.delete(kind, name)
    with run.lock, pytest.raises(TrajFlowError, match="training of failed is using it"):
        changes.delete("data", "A")

    changes.delete("data", "A")
    assert not runs.every() and scores.read("D")
    changes.delete("data", "C")
    assert not scores.read("D")
    add_model("protected", real_trips(slice(5)), epsilon=1.0)
    changes.rename("model", "protected", "E")
    assert load_model(models.folder_of("E")).record.trips == 5
    for kind, name in (("region", "B"), ("model", "D"), ("model", "E")):
        changes.delete(kind, name)
    assert not list(home.glob("*/*"))


@pytest.fixture
def launched(monkeypatch):
    """The options of each process that a run would start. None is started."""
    calls = []

    def start(command, **options):
        calls.append(options)
        return SimpleNamespace(poll=lambda: 0)

    monkeypatch.setattr(runs, "subprocess", SimpleNamespace(Popen=start, DEVNULL=None))
    return calls


def test_a_stopped_run_resumes_to_a_scored_model_with_its_stations_and_its_spending(
    launched, monkeypatch, tmp_path
):
    def train(trips, output, progress, network, **options):
        progress(Progress(1, 60, []))
        assert network.read_text() == STATION
        trained = add_model("made", trips, epsilon=options["epsilon"])
        trained.save(output)
        trained.record.save(output, trained.card)
        return trained

    monkeypatch.setattr(worker, "train", train)
    (tmp_path / "map.osm").write_text(STATION)
    with (tmp_path / "map.osm").open("rb") as upload:
        datasets.add("data", *prepare(real_trips()), upload)
    job = runs.TrainingJob("data", regions.EVERYWHERE, "default", 10, 3, 0, epsilon=3)
    runs.start("mine", job, datasets.network_of("data"))
    (run,) = runs.every()
    run.stop()
    worker.main("mine", "10")
    assert run.state == "stopped" and "mine" not in models.names() and not spending.of("data")

    changes.rename("data", "data", "renamed")
    run.resume()
    worker.main("mine", "10")
    assert run.state == "finished" and scores.read("mine")["Scored on"].endswith(" unseen trips of renamed")
    assert models.stations_of("mine")["name"].tolist() == ["桜台", "Sakuradai"]
    with ZipFile(BytesIO(models.archive("mine"))) as zipped:
        assert sorted(name[:5] for name in zipped.namelist()) == ["READM", "array", "model", "netwo"]
    models.add_folder("copy", models.folder_of("mine"))
    assert load_model(models.folder_of("copy")).record.trips == 400

    changes.delete("model", "mine")
    spending.record("renamed", "report", spending.Spending("report", 2, 1e-6))
    assert "epsilon 5 and delta 2e-06 in all" in spending.described(spending.of("renamed"))
    same = datasets.read("renamed")
    changes.delete("data", "renamed")
    datasets.add("again", *same)
    assert len(spending.of("again")) == 2


@pytest.mark.parametrize(("error", "may_resume"), [(TrajFlowError("No."), False), (OSError("Full."), True)])
def test_only_a_run_that_could_end_otherwise_may_resume(error, may_resume, launched, monkeypatch):
    monkeypatch.setattr(worker, "work", Mock(side_effect=error))
    runs.start("mine", runs.TrainingJob(SAMPLE, regions.EVERYWHERE, "default", 1, 3, 0))
    worker.main("mine", "1")
    (run,) = runs.every()
    assert (run.state, run.status["error"], run.status["may_resume"]) == ("failed", str(error), may_resume)


def test_on_windows_a_run_has_its_own_console_and_its_status_is_never_replaced_while_open(
    launched, monkeypatch
):
    def only_under_the_lock(use):
        def checked(path, *content):
            with pytest.raises(Timeout):
                FileLock(path.with_suffix(".lock")).acquire(timeout=0)
            return use(path, *content)

        return checked

    monkeypatch.setattr(runs, "sys", SimpleNamespace(platform="win32", executable="python.exe"))
    runs.start("mine", runs.TrainingJob(SAMPLE, regions.EVERYWHERE, "default", 1, 3, 0))
    assert launched[0]["creationflags"] == 0x08000200 and "start_new_session" not in launched[0]
    for name in ("read_json", "write_json"):
        monkeypatch.setattr(runs, name, only_under_the_lock(getattr(runs, name)))
    (run := runs.BackgroundRun("mine")).update_status(seconds=2)
    assert run.status["seconds"] == 2
