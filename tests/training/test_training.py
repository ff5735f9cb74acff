import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from town import town, trained

from trajflow_core import TrajFlowError, load_model, train
from trajflow_core.model import SHIPPED, held_out
from trajflow_core.model.splits import independent_holdout, validation
from trajflow_core.training import loop, run
from trajflow_core.training.examples import Examples


def test_a_saved_model_gives_the_same_trips(model, folder):
    assert sorted(path.suffix for path in folder.iterdir()) == [".json", ".safetensors"]
    assert load_model(folder).generate(80, seed=1).to_pandas().equals(model.generate(80, seed=1).to_pandas())


@pytest.mark.parametrize("rule", [validation, independent_holdout])
def test_whole_person_days_are_held_out_by_a_repeatable_rule(trips, rule):
    held = rule(trips, 0)
    assert np.mean([rule(trips, seed).mean() for seed in range(20)]) == pytest.approx(0.05, abs=0.01)
    assert pd.Series(held).groupby([trips.table["user_id"], trips.departure.date]).nunique().max() == 1
    order = np.random.default_rng(0).permutation(len(trips))
    assert (rule(trips.take(order), 0) == held[order]).all()
    assert (rule(trips, 1) != held).any()


def test_a_card_says_by_which_rule(trips, model):
    assert np.array_equal(held_out(trips, model.card), validation(trips, 0))
    for default in (0, replace(model.card, epsilon=4)):
        assert np.array_equal(held_out(trips, default), independent_holdout(trips, 0))


def test_training_stops_when_the_time_is_up(trips, monkeypatch):
    steps = []
    monkeypatch.setattr(run.TrainingRun, "seconds", property(lambda run: float(len(steps))))
    train(trips, privacy=False, minutes=2, settings={"width": 16}, progress=steps.append)
    assert 100 < len(steps) <= 120


class Plateau(torch.nn.Module):
    """Its loss falls by a thousandth at each step, until it is 0.5."""

    def __init__(self):
        super().__init__()
        self.skill = torch.nn.Parameter(torch.zeros(()))

    def forward(self, examples, generator):
        return (1 - self.skill * examples[0]).clamp(min=0.5)


def test_training_stops_when_held_out_trips_stop_gaining():
    net, rows, training = Plateau(), np.arange(10), run.TrainingRun(1e6, 0)
    examples = Examples([(rows, [torch.ones(10)])], np.ones(10), rows < 2, 0)
    loop.fit(net, torch.optim.SGD(net.parameters(), 1e-3), examples, training, loop.Schedule(2, steps=5000))
    assert 500 + loop.PATIENCE < training.losses[-1][0] <= 2000
    assert net.skill.item() == pytest.approx(0.5, abs=0.01)


def test_a_killed_run_resumes_and_spares_the_old_model(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_EVERY", 0)
    output, seen, trips = shutil.copytree(folder, tmp_path / "model"), [], town(200)

    def kill(progress):
        seen.append(progress)
        if len(seen) == 25:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trained(trips, 30, output, progress=kill)
    assert load_model(output).card == load_model(folder).card
    resumed = []
    model = trained(trips, 30, output, progress=resumed.append)
    assert len(resumed) <= 5
    assert load_model(output).card == model.card != load_model(folder).card
    assert [path.name for path in tmp_path.iterdir()] == ["model"] and len(list(output.iterdir())) == 2


def test_a_file_with_the_checkpoints_name_is_left_alone(trips, tmp_path):
    (tmp_path / "mine.training").write_text("my notes")
    with pytest.raises(TrajFlowError, match="something else is there"):
        trained(trips, 20, tmp_path / "mine")
    assert (tmp_path / "mine.training").read_text() == "my notes"


def test_a_destination_that_cannot_be_written_is_refused_before_reading(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(TrajFlowError, match="Cannot write in"):
        train("absent.csv", tmp_path / "file/model")


def test_one_trip_without_a_mode_makes_a_personal_model():
    one = town(1)
    model = trained(replace(one, table=one.table.assign(mode="UNKNOWN")), 20)
    assert model.generate(5).table["mode"].tolist() == ["UNKNOWN"] * 5


@pytest.mark.parametrize("name", SHIPPED)
def test_the_shipped_models_open_and_say_that_they_are_simulated(name):
    trips = load_model(name).generate(200)
    assert set(trips.table["mode"]) == {"WALK", "BIKE", "BUS", "CAR", "TRAIN"}
    assert "simulated" in trips.notes and trips.table["on_atlas"].mean() > 0.7


def test_single_trips_are_held_out_when_every_day_is_too_large():
    trips = town(400, people=10)
    one_day = replace(
        trips, time=trips.time - (trips.time[trips.first] // 86400 * 86400).repeat(np.diff(trips.offsets))
    )
    assert validation(one_day, 0).sum() == 20


def test_no_trips_are_refused(trips):
    with pytest.raises(TrajFlowError, match="no trips"):
        train(trips.take([]))
