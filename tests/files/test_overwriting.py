import os
import stat
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from files.rides import ride, two_rides

from trajflow_core.cli import main
from trajflow_core.errors import Option, TrajFlowError
from trajflow_core.files import read_trips, write_trips

ENDINGS = ["parquet", "csv", "csv.gz", "geoparquet", "gpkg", "geojson", "mf.json", "gpx", "xml", "od.csv"]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def real():
    return read_trips(two_rides())


@pytest.fixture(scope="module")
def generated(real):
    return replace(real.take([1]), notes={"generated": "By <hand> -- & so on."})


def assert_kept(name, trips, **options):
    before = Path(name).read_bytes()
    with pytest.raises(TrajFlowError) as error:
        write_trips(trips, name, **options)
    assert error.value.options == (Option("overwrite", True, "to replace it"),)
    assert Path(name).read_bytes() == before and not list(Path().glob(".writing*"))


@pytest.mark.parametrize("ending", ENDINGS)
def test_generated_output_is_replaced_and_real_trips_are_not(real, generated, ending):
    name = f"a.{ending}"
    write_trips(generated, name)
    write_trips(generated, name)
    write_trips(real, name)
    assert_kept(name, generated)
    assert_kept(name, real.take([0]))
    before = Path(name).read_bytes()
    write_trips(generated, name, overwrite=True)
    assert Path(name).read_bytes() != before


@pytest.mark.parametrize("ending", ENDINGS)
def test_writing_the_same_trips_again_is_allowed(real, ending):
    assert [write_trips(real, f"a.{ending}") for _ in range(2)] == [[], []]


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("content", [b"notes", b"PAR1", b"SQLite format 3\0", b"\x1f\x8b", b'a,trajflow\n"'])
def test_other_files_are_kept(real, generated, ending, content):
    Path(f"a.{ending}").write_bytes(content)
    assert_kept(f"a.{ending}", generated)
    assert_kept(f"a.{ending}", real)


def test_output_to_which_real_data_was_added_is_kept(real, generated):
    write_trips(generated, "a.csv")
    pd.concat([pd.read_csv("a.csv"), real.to_pandas()]).to_csv("a.csv", index=False)
    assert_kept("a.csv", generated)
    write_trips(generated, "a.gpkg")
    real.to_geopandas().to_file("a.gpkg", layer="mine")
    assert_kept("a.gpkg", generated)


def test_a_file_that_appears_during_the_write_is_kept(generated):
    def batches():
        yield generated
        Path("a.csv").write_text("mine")

    with pytest.raises(TrajFlowError, match="there already"):
        write_trips(batches(), "a.csv")
    assert Path("a.csv").read_text() == "mine"


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such permissions, nor named pipes")
def test_permissions_are_kept_and_heeded(generated):
    Path("a.csv").touch(0o600)  # empty, as a temporary file is
    write_trips(generated, "a.csv")
    assert stat.S_IMODE(Path("a.csv").stat().st_mode) == 0o600
    Path("a.csv").chmod(0o400)
    assert_kept("a.csv", generated)
    os.mkfifo("pipe.csv")
    with pytest.raises(TrajFlowError, match="pipe"):
        write_trips(generated, "pipe.csv", overwrite=True)


@pytest.mark.parametrize("output", ["trips.parquet", "logs/trips.gpkg"])
def test_prepare_replaces_its_output_while_the_logs_that_made_it_are_there(output, capsys):
    Path("logs").mkdir()
    two_rides().to_csv("logs/first.csv")
    command = ["prepare", "logs", "-o", output]
    assert main(command) == main([*command, "--timezone", "UTC"]) == 0
    ride(trip_id="9", user_id="3").to_csv("logs/second.csv")
    assert main(command) == 0 and len(read_trips(output)) == 3
    Path("logs/first.csv").unlink()
    assert main(command) == 1 and len(read_trips(output)) == 3
    assert "Use --overwrite" in capsys.readouterr().err
    assert main([*command, "--overwrite"]) == 0 and len(read_trips(output)) == 1


def test_not_even_overwrite_replaces_an_input(capsys):
    two_rides().to_csv("log.csv")
    assert main(["prepare", "log.csv", "-o", "log.csv", "--overwrite"]) == 1
    assert "also an input" in capsys.readouterr().err
