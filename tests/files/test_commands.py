import hashlib
import io
import json
import subprocess
import sys
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from files.journeys import ride, two_rides

from trajflow_core.cli import main
from trajflow_core.files import read_trips
from trajflow_core.files.datasets import DATASETS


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


def test_prepare_never_overwrites_its_input(capsys):
    ride().to_csv("log.csv")
    assert main(["prepare", "log.csv", "-o", "./log.csv"]) == 1
    assert "also an input" in capsys.readouterr().err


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
