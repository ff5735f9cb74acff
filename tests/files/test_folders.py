"""Warehouse folders, archives, and folders of many small files."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time

import pandas as pd
import pytest
from files.rides import START, assert_same, ride, sizes, two_rides

from trajflow_core.data import limits
from trajflow_core.errors import TrajFlowError
from trajflow_core.files import prepare, read_trips
from trajflow_core.files.sources import formats, unpacking

RMC = "$GPRMC,060000.00,A,5228.80000,N,01321.00000,E,15.5,34.0,140524,,,A*5C\n"


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("name", ["part-0.csv", "part-0.parquet", "000000_0", "part-0.c000"])
def test_a_warehouse_folder(tmp_path, name):
    table = tmp_path / "mode=plane" / "export"
    people = {"a%40b.org": "car", "007": "__HIVE_DEFAULT_PARTITION__"}
    for at, (person, mode) in enumerate(people.items()):
        rows = ride(lon=139.7 + at / 10)
        content = rows.to_csv(index=False) if name in ("part-0.csv", "000000_0") else rows.to_parquet()
        save(table / f"user_id={person}" / f"travel_mode={mode}" / name, content)
    for leftover in ("_SUCCESS", "_committed_1", f".{name}.crc", f"_temporary/0/{name}", "x_$folder$"):
        save(table / leftover, "PAR1")
    for source in (table, sorted(table.glob(f"user_id=*/*/{name}"))):
        trips, summary = prepare(source)
        assert trips.table[["user_id", "mode"]].to_numpy().tolist() == [
            ["007", "UNKNOWN"],
            ["a@b.org", "CAR"],
        ]
        assert "passed over" not in str(summary)


def test_folders_above_the_input_are_not_data(tmp_path):
    path = save(tmp_path / "user_id=analyst" / "export" / "a.parquet", ride().to_parquet())
    for source in (path, path.parent):
        assert "user_id" not in read_trips(source).table


@pytest.mark.parametrize(
    ("kind", "log"),
    [
        ("Delta", "_delta_log/0.json"),
        ("Hudi", ".hoodie/hoodie.properties"),
        ("Iceberg", "metadata/v1.metadata.json"),
    ],
)
def test_a_table_with_a_log_is_refused_whole_or_in_part(tmp_path, kind, log):
    save(tmp_path / "table" / log, "{}")
    part = save(tmp_path / "table" / "day=1" / "a.parquet", ride().to_parquet())
    for source in (tmp_path, tmp_path / "table", part.parent, part):
        with pytest.raises(TrajFlowError, match=f"{kind} table"):
            read_trips(source)


@pytest.mark.parametrize(
    ("name", "content", "form"),
    [
        *((name, "Logger 1.2\n" + RMC * 3, "NMEA") for name in ("a.nmea", "a.txt", "a.csv", "a.log", "a")),
        ("a.fit", b"\x0e\x10\0\0\0\0\0\0.FIT", "FIT"),
        ("a.xml", "<?xml version='1.0'?>\n<TrainingCenterDatabase>", "TCX"),
        ("000000_0", b"ORC\x01\0", "ORC"),
    ],
    ids=lambda value: value[:8] if isinstance(value, str) else "bytes",
)
def test_unsupported_formats_are_refused_by_name(tmp_path, name, content, form):
    path = save(tmp_path / name, content)
    save(tmp_path / "other.csv", ride().to_csv())
    for source in (path, tmp_path):
        with pytest.raises(TrajFlowError, match=f"{name}: This is {form}"):
            read_trips(source)


def test_prose_and_converted_originals_are_passed_over(tmp_path):
    save(tmp_path / "a.csv", ride().to_csv())
    save(tmp_path / "a.nmea", RMC)
    save(tmp_path / "README", "Logs of our survey, by day\nAsk Aki, Ben, or Cleo, please\nThanks, all\n")
    trips, summary = prepare(tmp_path)
    assert sizes(trips) == [6]
    assert "passed over: README, a.nmea." in str(summary)


def log(at, **labels):
    return ride(start=START + pd.Timedelta(days=at % 3), lon=139.701 + at / 100, **labels)


def as_csv(rows, **options):
    return rows.to_csv(index=False, **options)


def in_seconds(rows):
    return rows.assign(time=rows["time"].map(pd.Timestamp.timestamp))


# File number `at` of each folder, and how many of its 16 files need reading one by one.
FOLDERS = {
    "no ids": (lambda at: as_csv(log(at)), 0),
    "people": (lambda at: as_csv(log(at, user_id=at // 2, mode="bus")), 0),
    "trip ids start again": (lambda at: as_csv(log(at, trip_id=1)), 0),
    "row numbers": (lambda at: as_csv(log(at, id=range(6))), 0),
    "a column for each file": (lambda at: as_csv(log(at, session_key=f"s{at}")), 0),
    "bare ids": (lambda at: as_csv(log(at, id=7)), 0),
    "no header": (lambda at: as_csv(in_seconds(log(at)), header=False), 0),
    "two layouts": (lambda at: as_csv(log(at, trip_id=at), sep=",;"[at % 2]), 0),
    "title and ragged rows": (lambda at: f"Log {at}\n" + as_csv(log(at)) + "\n1,2,3,4\n,35.6\n", 0),
    "a file of other times": (lambda at: as_csv(in_seconds(log(at)) if at == 5 else log(at)), 1),
    "a file with no trip ids": (lambda at: as_csv(log(at, trip_id=None if at == 5 else at)), 1),
    "files with no fixes": (
        lambda at: {3: "", 4: "time,lat,lon\n", 5: "a,b\nc,d\n"}.get(at, as_csv(log(at))),
        3,
    ),
    "quotes": (lambda at: as_csv(log(at, note="a,b")), 0),
    "a line break in a cell": (lambda at: as_csv(log(at, note="a\nb" if at == 15 else "a")), 8),
    "two orders of date": (
        lambda at: as_csv(log(at), date_format="%d/%m/%Y %H:%M" if at < 8 else "%m/%d/%Y %H:%M"),
        0,
    ),
}


@pytest.mark.parametrize("name", FOLDERS)
def test_small_files_read_together_give_what_they_give_alone(tmp_path, name, monkeypatch):
    content, most_alone = FOLDERS[name]
    for at in range(16):
        save(tmp_path / f"{at:02}.csv", content(at))
    alone, read_file = [], formats.read_file
    monkeypatch.setattr(formats, "read_file", lambda *given: alone.append(given) or read_file(*given))
    together, account = prepare(tmp_path, person_per="file")
    assert len(alone) <= most_alone
    monkeypatch.setattr(limits, "SMALL_FILE_BYTES", -1)
    trips, summary = prepare(tmp_path, person_per="file")
    assert_same(together, trips)
    assert account.to_dict() | {"remarks": set(map(str, account.remarks))} == summary.to_dict() | {
        "remarks": set(map(str, summary.remarks))
    }


def test_small_files_keep_their_partitions(tmp_path):
    for at in range(9):
        save(tmp_path / f"user_id={at}" / "part-0.csv", as_csv(log(at)))
    trips = read_trips(tmp_path)
    assert trips.table["user_id"].tolist() == list("012345678")
    assert trips.lon[trips.first] == pytest.approx([139.701 + at / 100 for at in range(9)])


def test_small_files_that_are_each_named_are_read_together_and_none_passed_over(tmp_path, monkeypatch):
    paths = [save(tmp_path / f"{at}.csv", as_csv(log(at))) for at in range(9)]
    with pytest.raises(TrajFlowError, match=r"people\.csv: Found no latitude"):
        read_trips([*paths, save(tmp_path / "people.csv", "name,age\nAki,30\n")])
    expected = read_trips(tmp_path, person_per="file")
    monkeypatch.delattr(formats, "read_file")
    assert_same(read_trips(paths, person_per="file"), expected)


def test_a_bad_file_among_many_is_named(tmp_path):
    for at in range(9):
        save(tmp_path / f"{at}.csv", as_csv(log(at).assign(time="soon") if at == 6 else log(at)))
    with pytest.raises(TrajFlowError, match=r"6\.csv: Cannot read 'soon'"):
        read_trips(tmp_path)


@pytest.fixture
def archive(tmp_path, monkeypatch):
    """A tar file whose member would climb out of the folder that it is unpacked in."""
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    content, member = as_csv(two_rides()).encode(), tarfile.TarInfo("../../logs.csv")
    member.size = len(content)
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        tar.addfile(member, io.BytesIO(content))
    return tmp_path / "a.tar"


def test_an_archive_leaves_nothing_behind(archive):
    assert_same(read_trips(archive), read_trips(two_rides()))
    assert not list(archive.with_name("scratch").iterdir())


def test_a_full_disk_while_unpacking_is_named(archive, monkeypatch):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(unpacking, "copyfileobj", refuse)
    with pytest.raises(TrajFlowError, match=r"a\.tar: .*No space left.*TMPDIR"):
        read_trips(archive)


def test_a_killed_process_leaves_no_unpacked_logs(archive):
    scratch = archive.with_name("scratch")
    program = (
        "import pathlib, sys; from trajflow_core.files.sources.unpacking import unpacked\n"
        "with unpacked(pathlib.Path(sys.argv[1])): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, "-c", program, archive], env=os.environ | {"TMPDIR": str(scratch)}, **pipes
    ) as reader:
        reader.stdout.readline()
        assert list(scratch.rglob("logs.csv"))
        reader.kill()
    deadline = time.monotonic() + 20
    while list(scratch.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not list(scratch.iterdir())
