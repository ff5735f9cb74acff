import hashlib
import io
import json
import os
import signal
import subprocess
import sys
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from files.rides import ride, two_rides

from trajflow_core.cli import main
from trajflow_core.cli.progress import progress
from trajflow_core.files import read_trips, write_trips
from trajflow_core.files.datasets import DATASETS
from trajflow_core.files.writing import WRITERS


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_prepare_accounts_for_every_fix(capsys):
    two_rides().iloc[[0, *range(12)]].rename(columns={"lat": "north"}).to_csv("log.csv")
    for _ in range(2):  # the second run must not read the first one's output
        assert main(["prepare", ".", "--column", "lat=north", "-o", "trips.parquet", "--json"]) == 0
        summary = json.loads(capsys.readouterr().out)
        counts = [summary[name] for name in ("fixes_read", "fixes_kept", "trips", "people", "dropped")]
        assert counts == [13, 12, 2, 2, {"repeated": 1}]
    assert len(read_trips("trips.parquet")) == 2


def test_prepare_explains_an_empty_result(capsys, tmp_path):
    ride().assign(time=["2023-02-16 08:00", *[""] * 5]).to_csv("log.csv")
    assert main(["prepare", "log.csv", "-o", "trips.csv"]) == 1
    assert "Fixes dropped: no time 5, lone fix 1" in capsys.readouterr().out
    assert not (tmp_path / "trips.csv").exists()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("prepare f/log.csv -o f/../f/log.csv", "also an input"),
        ("generate m --like f/real.parquet -o f/real.parquet", "also an input"),
        ("generate m --od-matrix f/log.csv -o f/log.csv", "also an input"),
        ("simulate --zones f/log.csv -o f/log.csv", "also an input"),
        ("evaluate f f/page.html --html f/page.html", "also an input"),
        ("generate m -n 1 -o m/model.json", "part of a model"),
        ("prepare f -o f/log.csv", "nothing in it shows"),
        ("prepare f -o f/log.csv.gz", "nothing in it shows"),
        ("prepare f -o f/log.parquet", "nothing in it shows"),
        ("generate m --like f -o f/real.parquet", "in the input folder"),
        ("generate m -n 1 -o f/real.parquet", "real trips"),
        ("simulate -n 1 -o f/real.parquet", "real trips"),
    ],
)
def test_no_command_writes_over_an_original(capsys, command, cause):
    write_trips(read_trips(ride()), "f/real.parquet")
    ride().to_parquet("f/log.parquet")
    Path("m").mkdir()
    for name in ("f/log.csv", "f/log.csv.gz", "f/page.html", "m/model.json", "m/arrays-0.safetensors"):
        ride().to_csv(name)
    output = Path(command.split()[-1])
    before = output.read_bytes()
    assert main(command.split()) == 1
    assert cause in capsys.readouterr().err
    assert output.read_bytes() == before


@pytest.mark.parametrize("ending", ["gpkg", "geojson", "gpx"])
def test_prepare_replaces_its_own_output_in_an_input_folder(ending):
    two_rides().to_csv("log.csv")
    assert [main(["prepare", ".", "-o", f"trips.{ending}"]) for _ in range(2)] == [0, 0]
    assert len(read_trips(f"trips.{ending}")) == 2


def test_simulated_trips_may_be_replaced(capsys):
    write_trips(replace(read_trips(ride()), notes={"simulated": "true"}), "trips.parquet")
    assert main(["simulate", "-n", "1", "--region", "central-tokyo", "-o", "trips.parquet"]) == 0
    assert "Wrote 1 simulated trip to" in capsys.readouterr().out


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGHUP")
@pytest.mark.parametrize(
    ("name", "before", "status"),
    [
        ("SIGINT", signal.default_int_handler, 130),
        ("SIGTERM", signal.SIG_DFL, 143),
        ("SIGHUP", signal.SIG_DFL, 143),
        ("SIGHUP", signal.SIG_IGN, 0),  # as under nohup
    ],
)
def test_a_signal_stops_a_command_tidily(monkeypatch, request, capsys, name, before, status):
    def write(trips, path, metadata):
        path.touch()
        assert signal.getsignal(number) != signal.SIG_DFL  # which would end the tests
        signal.raise_signal(number)

    number = getattr(signal, name)
    original = signal.signal(number, before)
    request.addfinalizer(lambda: signal.signal(number, original))
    monkeypatch.setitem(WRITERS, "csv", write)
    ride().to_csv("log.csv")
    assert main(["prepare", "log.csv", "-o", "out/trips.csv"]) == status
    assert [path.name for path in Path("out").iterdir()] == ([] if status else ["trips.csv"])
    assert ("Stopped" in capsys.readouterr().err) == (name != "SIGHUP")
    assert signal.getsignal(number) == before


@pytest.mark.skipif(sys.platform == "win32", reason="it has no pseudo-terminals")
def test_progress_shows_on_a_terminal_of_no_size(monkeypatch):
    screen, line = os.openpty()
    with (
        os.fdopen(screen, "rb", 0) as shown,
        os.fdopen(line, "w") as terminal,
        monkeypatch.context() as patch,
    ):
        patch.setattr(sys, "stderr", terminal)
        with progress("Writing", 7):
            print(file=terminal, flush=True)
        assert b"0/7" in shown.read(1000)


def test_reading_imports_no_torch():
    ride().to_csv("log.csv")
    script = "import sys, trajflow_core; trajflow_core.read_trips('log.csv'); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


TAXI = 'TRIP_ID,TAXI_ID,TIMESTAMP,POLYLINE\n{},5,1372636858,"[[-8.61,41.14],[-8.611,41.141]]"\n'
TRACK = "\n" * 6 + "".join(f"39.9{at},116.3,0,0,0,2008-04-02,01:0{at}:00\n" for at in range(3))
ARCHIVES = {
    "porto": zipped({"train.csv.zip": zipped({"train.csv": TAXI.format(1)}), "test.csv": TAXI.format(2)}),
    "geolife": zipped({"Geolife/Data/000/Trajectory/1.plt": TRACK, "Geolife/User Guide.pdf": "%PDF"}),
}


@pytest.fixture
def served(monkeypatch):
    """The archives by name, on a local server that stands in for the publishers."""
    archives = dict(ARCHIVES)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = archives.get(self.path[1:])
            self.send_response(200 if content else 404)
            self.end_headers()
            self.wfile.write(content or b"")

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        for name, content in archives.items():
            local = {
                "url": f"http://127.0.0.1:{server.server_port}/{name}",
                "sha256": hashlib.sha256(content).hexdigest(),
            }
            monkeypatch.setitem(DATASETS, name, replace(DATASETS[name], **local))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield archives
        server.shutdown()


@pytest.mark.parametrize(("name", "licence"), [("porto", "CC BY 4.0"), ("geolife", "non-commercial")])
def test_fetch_shows_the_licence_and_downloads_once(served, capsys, name, licence):
    assert main(["fetch", name]) == 0
    assert licence in capsys.readouterr().err
    served.clear()
    assert main(["fetch", name, "-o", "again.csv"]) == 0
    assert len(read_trips(f"{name}.parquet")) == len(read_trips("again.csv")) == 1


@pytest.mark.parametrize(("content", "message"), [(b"other", "checksum"), (None, "save it as porto.zip")])
def test_a_failed_download_leaves_nothing_and_says_what_to_do(served, capsys, tmp_path, content, message):
    served["porto"] = content
    assert main(["fetch", "porto"]) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_selecting_and_labelling_flags(capsys):
    ride(18, Status=["a"] * 6 + ["b"] * 6 + ["c"] * 6).to_csv("log.csv")
    flags = ["--where", "Status=a", "--where", "Status=c", "--dates", "2023-02-16", "--modes", "car"]
    assert main(["prepare", "log.csv", "-o", "trips.parquet", "--json", *flags]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["modes"], summary["dropped"]) == ({"CAR": 2}, {"not selected": 6})
    assert "Use --column user_id=NAME" in summary["remarks"][-1]
