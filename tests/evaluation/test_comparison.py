import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from town import MONDAY, assemble, drive, joined, metres, town

from trajflow_core import evaluate, write_trips
from trajflow_core.cli import main
from trajflow_core.data import limits
from trajflow_core.evaluation.cell_volumes import cell_table, trips_per_cell
from trajflow_core.evaluation.density_map import density_map
from trajflow_core.evaluation.histograms import ALL_MODES, histograms
from trajflow_core.evaluation.html.comparison import comparison_html
from trajflow_core.evaluation.score_table import score_table
from trajflow_core.files import read_dataset

STREET, LANE = [0, 3000], [9000j, 3000 + 9000j]


def along(corners, users, mode="CAR", speed=10):
    random = np.random.default_rng(0)
    tracks = [drive(corners, MONDAY + 8.5 * 3600 + 86400 * day, speed, random) for day in range(len(users))]
    return assemble(tracks, [mode] * len(users), users)


def anonymous(trips):
    return replace(trips, table=trips.table.drop(columns="user_id"))


def html_of(real, generated, reports, **options):
    return comparison_html(read_dataset(real), read_dataset(generated), reports, **options)


def images(page):
    return re.findall(r'src="(.*?)"', page)


def test_volumes_count_a_trip_once_in_every_cell_on_its_way():
    there_and_back = assemble(
        [(np.arange(3.0), np.array([10, 1990, 10]) + 25j)] * 4, ["CAR"] * 4, list("abcd")
    )
    cells = cell_table(100, trips=trips_per_cell(there_and_back, 100))
    assert set(cells["trips"]) == {4}
    assert len(cells) in (20, 21)
    assert np.abs(metres(cells).to_numpy().imag - 25).max() <= 50
    assert np.diff(np.sort(metres(cells).to_numpy().real)) == pytest.approx(100, abs=1)


def test_the_exact_map_is_the_same_in_any_batches(monkeypatch):
    real, generated = joined(along(STREET, list("abc")), along(LANE, ["z"])), along(LANE, list("ab"))
    whole = density_map(read_dataset(real), read_dataset(generated))
    lane = metres(whole).to_numpy().imag > 4500
    assert whole[lane].max()[["real", "generated"]].tolist() == [25, 100]
    assert whole[~lane].max()[["real", "generated"]].tolist() == [75, 0]
    monkeypatch.setattr(limits, "BATCH_FIXES", 40)
    pd.testing.assert_frame_equal(density_map(read_dataset(real), read_dataset(generated)), whole)


def test_trips_without_ids_are_one_person_and_get_no_picture():
    trips = anonymous(town(200))
    page = html_of(trips, trips, {"mine": evaluate(trips.take([0]), trips.take([0]))})
    assert "Too few people stand out of the noise for a map" in page
    assert not images(page)


def test_simulated_trips_need_no_noise():
    trips = replace(along(STREET, list("abc")), notes={"simulated": "true"})
    page = html_of(trips, trips, {"mine": evaluate(trips, trips)})
    assert "need no noise" in page and len(images(page)) == 2


def test_histograms_put_each_trip_in_its_bin():
    real = joined(along([0, 2500], list("abc")), along([0, 500], ["d"], "WALK", speed=1))
    bins = (
        histograms({"Real": read_dataset(real)})
        .query("percent > 0")
        .set_index(["quantity", "mode"])
        .sort_index()
    )
    for key, value in {("km", "CAR"): 2.5, ("minutes", "WALK"): 500 / 60, ("hour", ALL_MODES): 8.5}.items():
        ((low, high, percent),) = bins.loc[[key], ["low", "high", "percent"]].to_numpy()
        assert low < value < high < 1.5 * low
        assert percent == 100
    assert bins.loc[("km", ALL_MODES), "percent"].tolist() == [25, 75]


def test_several_models_share_one_table():
    real, moved = along(STREET, list("abc")), along(np.add(STREET, 2000j), list("abc"))
    table = score_table({"same": evaluate(real, real), "moved": evaluate(real, moved)}).set_index("Trips")
    assert table.index.tolist() == ["same", "moved", "straight lines"]
    assert table["Density 200 m"].tolist()[:2] == pytest.approx([0, np.log(2)])
    assert table["Fréchet km"].tolist()[:2] == pytest.approx([0, 2], abs=0.01)


def test_names_stay_text_and_nothing_is_fetched():
    real = along(STREET, list("abc"))
    real = joined(real, replace(real, table=real.table.assign(mode=r"<SCRIPT>$\X$")))
    generated = real.take(slice(3))
    page = html_of(real, generated, {"<img src=x>": evaluate(real, generated)}, real_trips=True)
    assert "SCRIPT" not in page and "&lt;img src=x&gt;" in page
    assert all(source.startswith("data:image/png") for source in images(page))


def test_the_command_writes_a_report_and_overwrites_no_data(tmp_path, capsys):
    write_trips(town(60), trips := tmp_path / "trips.csv")
    report, command = tmp_path / "report.html", ["evaluate", str(trips), str(trips), "--html"]
    assert main([*command, str(report), "--min-people", "5", "--epsilon", "0.5"]) == 0
    assert "at epsilon 0.5 and delta 1e-06" in report.read_text("utf-8")
    assert "exact, and so outside the guarantee" in report.read_text("utf-8")
    assert "--train" in capsys.readouterr().out
    assert "would add" not in report.read_text("utf-8")
    assert main([*command, str(report), "--include-real-trips"]) == 0
    assert "Not for sharing" in report.read_text("utf-8")
    assert main([*command, str(report), "--min-people", "0"]) == main([*command, str(trips)]) == 1
    assert main([*command, str(report), "--epsilon", "0"]) == 1
    assert "at least 1" in capsys.readouterr().err
    assert pd.read_csv(trips)["trip_id"].nunique() == 60
