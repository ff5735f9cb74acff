"""Read and written in tiny batches, awkward input must give what it gives in one piece."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
import shapely
from files.rides import START, assert_same, ride, sizes

from trajflow_core.cli import main
from trajflow_core.cli.flags import as_flag
from trajflow_core.data import limits
from trajflow_core.data.trips import Trips
from trajflow_core.errors import TrajFlowError
from trajflow_core.evaluation.references import straight_lines
from trajflow_core.files import (
    prepare,
    read_dataset,
    read_trips,
    regrouping,
    stream_trips,
    write_trips,
)
from trajflow_core.files.parsing import even_sample, labelling
from trajflow_core.runtime import spill

DAY = pd.Timedelta(days=1)
EPOCH = int(START.timestamp())


@pytest.fixture
def shrink(monkeypatch):
    def shrink(fixes=8):
        monkeypatch.setattr(limits, "BATCH_FIXES", fixes)
        monkeypatch.setattr(limits, "BATCH_BYTES", 45 * fixes)

    return shrink


def fleet(ids=("b", "c", "a"), column="user_id", start=START, days=2):
    """Each id's ride on each day."""
    rides = [
        ride(start=start + day * DAY, lon=139.7 + at / 10, **{column: name})
        for at, name in enumerate(ids)
        for day in range(days)
    ]
    return pd.concat(rides, ignore_index=True)


def shuffled(rows):
    return rows.sample(frac=1, random_state=0)


def dated(rows, layout):
    return rows.assign(time=rows["time"].dt.strftime(layout))


def with_late(rows, name, early, late):
    return rows.assign(**{name: [early] * (len(rows) - 6) + [late] * 6})


def clocks_go_back():
    """Newest first, in trips too short to show that by themselves."""
    night = pd.Timestamp("2023-10-29 00:59Z").tz_convert("Europe/Zurich")
    trips = [ride(3, start=night - days * DAY, lat=47.3, lon=8.5, trip_id=days) for days in range(8, -1, -1)]
    return dated(pd.concat(trips)[::-1], "%Y-%m-%d %H:%M")


def lines(shape):
    rows = [{"start": START + at * DAY, "end": START + at * DAY + DAY / 24} for at in range(12)]
    return pd.DataFrame(rows).assign(geometry=[shape(at) for at in range(12)])


def measured(at):
    """Points, then a line with no times, then timed lines."""
    if at < 7:
        return "POINT (139.7 35.6)" if at < 6 else "LINESTRING (139.7 35.6, 139.7 35.61)"
    return f"LINESTRING M (139.7 35.6 {EPOCH + 999 * at}, 139.7 35.61 {EPOCH + 999 * at + 90})"


def hexadecimal(at):
    return "none" if at % 2 else shapely.LineString([(139.7, 35.6), (139.7, 35.61)]).wkb_hex


def packed_clocks():
    """HHMMSS as numbers, which just after midnight are as short as HHMM."""
    rows = pd.concat([ride(12, start=START - DAY / 3, user_id="a"), ride(user_id="b")])
    time = rows.pop("time")
    return rows.assign(date=time.dt.strftime("%Y%m%d"), time=time.dt.strftime("%H%M%S").astype(int))


FEBRUARY_11 = START - 5 * DAY
# The rows, and how many trips they hold.
TABLES = {
    "sorted by time": (fleet().sort_values("time", kind="stable"), 6),
    "shuffled logs": (shuffled(fleet()), 6),
    "shuffled trips": (shuffled(fleet(column="trip_id").assign(mode="car")), 6),
    "a late id takes a suffix": (pd.concat([fleet(["7", "8"], "trip_id"), ride(trip_id="7-2")]), 5),
    "a late date settles the order": (dated(fleet(["a"], start=FEBRUARY_11, days=3), "%m/%d/%Y %H:%M"), 3),
    "trip ids begin late": (with_late(fleet(), "trip_id", None, "t"), 1),
    "people begin late": (with_late(fleet(["a"], days=4), "user_id", None, "z"), 4),
    "modes begin late": (with_late(fleet(), "mode", None, "徒歩"), 6),
    "a late id has a fraction": (with_late(fleet(["a"], days=4), "user_id", 1.0, 1.5), 4),
    "bare ids": (fleet(column="id").sort_values("time", kind="stable"), 6),
    "row numbers": (fleet(["a"], days=4).drop(columns="user_id").assign(id=range(24)), 4),
    "seconds among milliseconds": (
        fleet(column="trip_id").assign(time=(EPOCH + 60 * np.arange(36)) * np.repeat([1, 1000], [12, 24])),
        3,
    ),
    "clocks that look short at first": (packed_clocks(), 2),
    "clocks go back": (clocks_go_back(), 9),
    "timed lines begin late": (lines(measured), 5),
    "damaged shapes": (lines(hexadecimal), 6),
    "nowhere at first": (fleet().assign(lat=lambda rows: rows["lat"].where(rows.index > 17)), 3),
}


def assert_chunks_change_nothing(source, shrink, **options):
    whole, account = prepare(source, **options)
    shrink()
    trips, summary = prepare(source, **options)
    assert_same(trips, whole)
    assert summary.to_dict() == account.to_dict()
    return trips


@pytest.mark.parametrize("ending", ["csv", "parquet"])
@pytest.mark.parametrize("name", TABLES)
def test_chunks_are_read_as_the_whole_table_is(name, ending, shrink, tmp_path):
    rows, count = TABLES[name]
    getattr(rows, f"to_{ending}")(tmp_path / f"log.{ending}", index=False)
    assert len(assert_chunks_change_nothing(tmp_path / f"log.{ending}", shrink)) == count


def test_a_person_joins_across_files_and_objects(shrink, tmp_path):
    rows = shuffled(fleet())
    rows[:12].to_csv(tmp_path / "a.csv")
    rows[12:24].assign(mode="bus").to_parquet(tmp_path / "b.parquet")
    ride(on_atlas=0.5).to_csv(tmp_path / "c.csv")
    trips = assert_chunks_change_nothing([tmp_path, rows[24:]], shrink, person_per="file")
    assert sizes(trips) == [6] * 7
    assert trips.table["user_id"].tolist() == ["file-3", *"aabbcc"]


@pytest.mark.parametrize(("ending", "encoding"), [("\r\n", "utf-16"), ("\r", "cp932"), ("\n", "utf-8")])
def test_text_is_never_split_inside_a_row(ending, encoding, shrink, tmp_path):
    notes = ['"one\ntwo, ""three""\n\nfour\n"', "5'11\"", '""', "a,b"] * 2 + [""] * 27 + ["駅"]
    rows = [
        f"{row},{note}" for row, note in zip(fleet().to_csv(index=False).splitlines()[1:], notes, strict=True)
    ]
    text = ending.join(["A title", "user_id,time,lat,lon,note", *rows[:20], *[""] * 800, *rows[20:]])
    (tmp_path / "log.csv").write_bytes(text.encode(encoding))
    assert sum(sizes(assert_chunks_change_nothing(tmp_path / "log.csv", shrink))) == 34


CLEAN = fleet().to_csv(index=False)
LATE = dated(ride(user_id="z"), "%m/%d/%Y %H:%M")
REFUSED = {
    "ambiguous": dated(fleet(start=FEBRUARY_11), "%d/%m/%Y %H:%M").to_csv(),
    "one order": pd.concat([dated(fleet(), "%d/%m/%Y %H:%M"), LATE]).to_csv(),
    "quote in row 21": CLEAN.replace("\nc,2023-02-17 08:01", '\n"c,2023-02-17 08:01'),
    "swapped": CLEAN.replace("lat,lon", "lon,lat"),
    "no time of day": dated(fleet(), "%Y-%m-%d").to_csv(),
    "state no zone": dated(fleet(start=START - DAY / 4, days=4), "%Y-%m-%d %H:%M").to_csv(),
    "keep leaping": fleet().assign(user_id="a").to_csv(),
    "No trips": fleet().assign(lat=35.6).to_csv(),
}


@pytest.mark.parametrize("message", REFUSED)
def test_chunks_are_refused_as_the_whole_table_is(message, shrink, tmp_path):
    (tmp_path / "log.csv").write_text(REFUSED[message])
    with pytest.raises(TrajFlowError, match=message) as whole:
        read_trips(tmp_path / "log.csv")
    shrink()
    with pytest.raises(TrajFlowError) as chunked:
        write_trips(stream_trips(tmp_path / "log.csv"), tmp_path / "out" / "trips.parquet")
    assert str(chunked.value) == str(whole.value)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("chunk", [7, 100, 1000])
def test_a_long_column_is_sampled_at_even_steps(chunk, monkeypatch):
    monkeypatch.setattr(even_sample, "SIZE", 30)
    seen, values = even_sample.EvenSample(), pd.Series(range(1000))
    for start in range(0, 1000, chunk):
        seen.add(values[start : start + chunk], values[start : start + chunk].to_numpy() % 2 == 0)
    assert seen.values.tolist() == list(range(0, 1000, 54))


@pytest.mark.parametrize(("rows_each", "trips"), [(2, 1), (4, 250)])
def test_too_many_ids_to_count_are_estimated(rows_each, trips, monkeypatch):
    monkeypatch.setattr(labelling, "COUNTED_EXACTLY", 100)
    assert len(read_trips(ride(1000, id=np.arange(1000) // rows_each))) == trips


@pytest.mark.parametrize("as_trips", [False, True])
def test_batches_hold_whole_trips_and_are_bounded(as_trips, shrink):
    rows = fleet(days=5)
    whole = read_trips(rows)
    shrink(12)
    batches = list(stream_trips(whole if as_trips else rows))
    assert max(len(batch.time) for batch in batches) == 12
    assert_same(Trips.concat(batches), whole)


@pytest.mark.parametrize("run", [1, 625], ids=["by time", "each chunk by trip"])
def test_memory_follows_the_batch(run, tmp_path):
    script = Path(__file__).with_name("peak_memory.py")
    command = [sys.executable, script, tmp_path / "a.parquet", str(run), "200000", "600000"]
    assert int(subprocess.check_output(command)) < 8 * 400_000  # the extra fixes take 24 bytes each


@pytest.mark.parametrize("ending", ["parquet", "csv", "geoparquet", "gpkg", "geojson", "mfjson", "gpx"])
def test_batches_are_written_as_one_file(ending, shrink, tmp_path):
    trips = replace(read_trips(fleet()), notes={"use": "private"})
    shrink(12)
    write_trips(stream_trips(trips), tmp_path / f"trips.{ending}")
    found = read_trips(tmp_path / f"trips.{ending}")
    assert_same(found, trips)
    assert found.notes == ({} if ending == "csv" else trips.notes)


@pytest.mark.parametrize("ending", ["xml", "od.csv"])
def test_demand_is_ordered_and_counted_over_all_batches(ending, tmp_path):
    trips = read_trips(fleet())
    write_trips(trips, tmp_path / f"whole.{ending}")
    write_trips(
        (trips.take(rows) for rows in (slice(0), [0], [1, 2], [3, 4, 5])), tmp_path / f"parts.{ending}"
    )
    assert (tmp_path / f"parts.{ending}").read_text() == (tmp_path / f"whole.{ending}").read_text()


def test_parquet_holds_plain_text_and_zoned_time(shrink, tmp_path):
    trips = read_trips(fleet())
    shrink()
    write_trips(trips, tmp_path / "trips.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "trips.parquet"), trips.to_pandas())
    assert (
        json.loads(pyarrow.parquet.read_schema(tmp_path / "trips.parquet").metadata[b"trajflow"])["notes"]
        == {}
    )


@pytest.mark.parametrize("ending", ["parquet", "csv.gz", "gpkg"])
def test_a_stream_that_fails_leaves_the_old_file(ending, tmp_path):
    def failing():
        yield from [read_trips(ride())] * 2
        raise TrajFlowError("half-way")

    (tmp_path / f"trips.{ending}").write_text("old")
    with pytest.raises(TrajFlowError, match="half-way"):
        write_trips(failing(), tmp_path / f"trips.{ending}", overwrite=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("ending", ["parquet", "csv", "gpx"])
def test_batches_that_do_not_make_one_file_are_refused(ending, tmp_path):
    trips = read_trips(fleet())
    first, rest = trips.take([0, 1]), trips.take([2, 3])
    for message, later in {
        "id is used again by 1 of": trips.take([4, 1]),
        "same notes.*Do not share": replace(rest, notes={"use": "Do not share"}),
        "same columns.*on_atlas": replace(rest, table=rest.table.rename(columns={"user_id": "on_atlas"})),
        "same time zone, not Asia/Tokyo and then UTC": replace(rest, timezone="UTC"),
    }.items():
        with pytest.raises(TrajFlowError, match=message):
            write_trips([first, trips.take([5]), later], tmp_path / f"trips.{ending}")
    assert not list(tmp_path.iterdir())


def test_joined_trips_keep_a_later_ones_note():
    trips = read_trips(fleet())
    parts = replace(trips.take([0]), notes={"a": "1"}), replace(trips.take([1]), notes={"a": "2", "b": "3"})
    assert Trips.concat(parts).notes == {"a": "1", "b": "3"}


def test_straight_lines_have_the_trips_own_columns_and_ends():
    trips = read_trips(fleet())
    for lines in map(straight_lines, (trips, read_dataset(trips).ends)):
        assert lines.table.equals(trips.table) and sizes(lines) == [2] * 6
        assert lines.lat[:2].tolist() == trips.lat[[0, 5]].tolist() and set(lines.duration) == {300}


def test_a_full_disk_is_named(monkeypatch):
    def refuse(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(spill.SpooledTemporaryFile, "write", refuse)
    with pytest.raises(TrajFlowError, match=r"No space left.*TMPDIR"):
        read_trips(ride())


def test_a_cluster_that_loses_a_worker_prepares_the_same(cluster, shrink, tmp_path, capsys, monkeypatch):
    rows = fleet(range(12), "trip_id")
    shuffled(pd.concat([rows, rows[::5]])).to_csv(tmp_path / "log.csv")
    trips, summary = prepare(tmp_path / "log.csv")
    partitions, killed = regrouping._partitions, []

    def interrupted(*arguments):
        for number, partition in enumerate(partitions(*arguments)):
            if number == 7:
                killed.append(cluster.kill_worker())
            yield partition

    shrink(14)
    monkeypatch.setattr(regrouping, "_partitions", interrupted)
    command = ["prepare", tmp_path / "log.csv", "-o", tmp_path / "trips.parquet", "--json"]
    assert main([*map(str, command), "--scheduler", cluster.address]) == 0
    assert killed
    assert json.loads(capsys.readouterr().out) == summary.to_dict(as_flag)
    monkeypatch.undo()
    assert_same(read_trips(tmp_path / "trips.parquet"), trips)


def test_a_scheduler_is_used_even_for_one_partition():
    with pytest.raises(TrajFlowError, match="No Dask scheduler"):
        read_trips(ride(), scheduler="no-such-protocol://127.0.0.1")
