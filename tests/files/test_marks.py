"""What trips say of themselves survives every format, and real trips never come to count as simulated."""

import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow.parquet
import pytest
from files.rides import ride, two_rides

from trajflow_core import TrajFlowError, Trips, read_trips, write_trips
from trajflow_core.data import limits
from trajflow_core.files.exports.marks import metadata_in

READ_BACK = ["parquet", "csv", "csv.gz", "geoparquet", "gpkg", "geojson", "mf.json", "gpx"]
SIMULATED = {"simulated": "true"}


def marked(*names):
    return replace(read_trips(two_rides()), notes=dict.fromkeys(names, "Some words."))


def written_by_0_2_0(trips, path):
    write_trips(trips, path)
    about = json.dumps({"timezone": trips.timezone, "notes": trips.notes})
    table = pyarrow.parquet.read_table(path).replace_schema_metadata({"trajflow": about})
    pyarrow.parquet.write_table(table, path)
    return path


@pytest.mark.parametrize("ending", [*READ_BACK, "xml", "od.csv"])
@pytest.mark.parametrize("note", ["not_for_sharing", "evaluation_only", "protected", "simulated"])
def test_every_format_carries_each_note(note, ending, tmp_path):
    write_trips(marked("generated", note), path := tmp_path / f"a.{ending}")
    assert metadata_in(path)["notes"].keys() == {"generated", note}
    if ending in READ_BACK:
        assert read_trips(path).notes.keys() == {"generated", note}


@pytest.mark.parametrize("ending", ["csv", "od.csv"])
@pytest.mark.parametrize("note", ["not_for_sharing", "evaluation_only", "research_only"])
def test_every_row_of_a_table_says_that_it_is_not_for_sharing(note, ending, tmp_path):
    write_trips(marked(note), path := tmp_path / f"a.{ending}")
    assert pd.read_csv(path)["trajflow"].str.contains("not_for_sharing").all()


def test_many_small_files_keep_a_warning_of_any_and_a_reassurance_of_all(tmp_path):
    def write(number, notes):
        trips = read_trips(ride(trip_id=str(number), lon=139 + number / 10))
        write_trips(replace(trips, notes=notes), tmp_path / f"{number}.csv")

    for number in range(9):
        write(number, SIMULATED)
    assert read_trips(tmp_path).are_simulated
    write(9, {"not_for_sharing": ""})
    assert read_trips(tmp_path).notes.keys() == {"not_for_sharing"}


@pytest.mark.parametrize("ending", READ_BACK)
def test_real_trips_read_with_simulated_ones_are_not_simulated(ending, tmp_path):
    write_trips(marked("simulated"), path := tmp_path / f"a.{ending}")
    (real := ride(trip_id="x", user_id="me", lon=139.9)).to_csv(tmp_path / "real.csv", index=False)
    for source in ([path, real], [real, path], [path, read_trips(real)], tmp_path):
        assert len(trips := read_trips(source)) == 3 and not trips.notes
    assert not Trips.concat([read_trips(path), read_trips(real)]).are_simulated


def test_real_rows_far_below_simulated_ones_end_the_mark(tmp_path, monkeypatch):
    write_trips(marked("simulated"), path := tmp_path / "a.csv")
    write_trips(
        read_trips(ride(trip_id="x", user_id="me", mode="CAR", lon=139.9)), real := tmp_path / "b.csv"
    )
    path.write_text(path.read_text() + real.read_text().partition("\n")[2])
    monkeypatch.setattr(limits, "BATCH_BYTES", 200)
    assert len(trips := read_trips(path)) == 3 and not trips.notes
    with pytest.raises(TrajFlowError, match="left as it is"):
        write_trips(marked("simulated"), path)


def test_trips_generated_by_0_2_0_are_not_for_sharing(tmp_path):
    assert (
        "not_for_sharing" in read_trips(Path(__file__).parents[1] / "model/format-2/generated.parquet").notes
    )
    trips = read_trips(
        written_by_0_2_0(marked("generated", "simulated", "research_only"), tmp_path / "a.parquet")
    )
    assert trips.notes.keys() >= {"research_only", "not_for_sharing"} and not trips.are_simulated


def test_0_2_0_called_a_mixture_simulated_so_only_the_simulators_own_ids_are_believed(tmp_path):
    mixed = marked("simulated")
    whole = replace(mixed, table=mixed.table.assign(trip_id=["0", "1"]))
    assert read_trips(written_by_0_2_0(whole, tmp_path / "whole.parquet")).are_simulated
    assert not read_trips(written_by_0_2_0(mixed, tmp_path / "mixed.parquet")).are_simulated
