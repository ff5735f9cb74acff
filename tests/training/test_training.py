import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from town import assemble, drive, joined, town, trained

from trajflow_core import TrajFlowError, load_model, train
from trajflow_core.files import read_dataset
from trajflow_core.model import SHIPPED, held_out
from trajflow_core.training import loop, run
from trajflow_core.training.examples import Examples
from trajflow_core.training.flow import once_per_habit
from trajflow_core.training.training_set import TrainingSet


def test_a_saved_model_gives_the_same_trips(model, folder):
    assert sorted(path.suffix for path in folder.iterdir()) == [".json", ".safetensors"]
    assert load_model(folder).generate(80, seed=1).to_pandas().equals(model.generate(80, seed=1).to_pandas())


def test_whole_person_days_are_held_out_by_a_repeatable_rule(trips):
    held = held_out(trips, 0)
    assert held.mean() == pytest.approx(0.05, abs=0.01)
    assert pd.Series(held).groupby([trips.table["user_id"], trips.departure.date]).nunique().max() == 1
    order = np.random.default_rng(0).permutation(len(trips))
    assert (held_out(trips.take(order), 0) == held[order]).all()
    assert (held_out(trips, 1) != held).any()


def test_training_stops_when_the_time_is_up(trips, monkeypatch):
    steps = []
    monkeypatch.setattr(run.TrainingRun, "seconds", property(lambda run: float(len(steps))))
    train(trips, minutes=2, settings={"width": 16}, progress=steps.append)
    assert 100 < len(steps) <= 120


def test_training_stops_when_held_out_trips_stop_gaining(monkeypatch):
    monkeypatch.setattr(loop, "LEAST_GAIN", 0.5)
    losses = train(town(100), settings={"width": 8, "steps": 5000}).card.losses
    assert losses[-1][0] <= 2000


def test_a_killed_run_resumes_and_spares_the_old_model(trips, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_EVERY", 0.2)
    output, seen = shutil.copytree(folder, tmp_path / "model"), []

    def kill(progress):
        seen.append(progress)
        if len(seen) == 280:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trained(trips, 300, output, progress=kill)
    assert load_model(output).card == load_model(folder).card
    resumed = []
    model = trained(trips, 300, output, progress=resumed.append)
    assert len(resumed) < 150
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
    model = trained(replace(one, table=one.table.assign(mode="UNKNOWN")), 20, min_people=1)
    assert model.generate(5).table["mode"].tolist() == ["UNKNOWN"] * 5


def test_a_mode_of_one_person_can_still_be_generated(trips):
    rare = town(3, people=1, seed=9)
    model = trained(joined(trips, replace(rare, table=rare.table.assign(mode="HORSE"))), 20)
    assert "HORSE" in set(model.generate(5000, interval=600).table["mode"])


@pytest.mark.parametrize("name", SHIPPED)
def test_the_shipped_models_open_and_say_that_they_are_simulated(name):
    trips = load_model(name).generate(200)
    assert set(trips.table["mode"]) == {"WALK", "BIKE", "BUS", "CAR", "TRAIN"}
    assert "simulated" in trips.notes and trips.table["on_atlas"].mean() > 0.5


class Memory(torch.nn.Module):
    """Its loss falls on every example, and faster on those that it is shown."""

    def __init__(self):
        super().__init__()
        self.skill = torch.nn.Parameter(torch.zeros(()))

    def forward(self, examples, generator):
        return 10 - self.skill * (1 + examples[0])


@pytest.mark.parametrize(("most", "skill"), [(None, 2.0), (0.1, 1.0)])
def test_weights_that_remember_their_examples_are_not_kept(most, skill):
    net, held = Memory(), np.arange(10) < 2
    examples = Examples([(np.arange(10), [torch.tensor(~held)])], np.ones(10), held, 0)
    schedule = loop.Schedule(2, plateau=True, steps=2000, most_overfit=most)
    loop.fit(net, torch.optim.SGD(net.parameters(), 1e-3), examples, run.TrainingRun(1e6, 0), schedule)
    # The gap is the skill, about 0.2 at the first check, and may grow by a tenth of a loss of about 9.
    assert net.skill.item() == pytest.approx(skill, abs=0.25)


def test_a_commute_counts_once_and_is_no_test_of_itself():
    random = np.random.default_rng(0)
    there, back, errand = [0, 2000], [2000, 0], [0, 2000j]
    ways = [there, back, there, there, errand, there]
    trips = assemble([drive(way, 0, 10, random) for way in ways], "CAR", list("aaaaab"))
    held = np.array([0, 0, 0, 1, 1, 1], bool)
    weight = once_per_habit(TrainingSet(read_dataset(trips), ["CAR"], np.array([0, 0, 0, 0, 0, 1]), held, 3))
    assert weight == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0, 1, 1])


def test_single_trips_are_held_out_when_every_day_is_too_large():
    trips = town(400, people=10)
    one_day = replace(
        trips, time=trips.time - (trips.time[trips.first] // 86400 * 86400).repeat(np.diff(trips.offsets))
    )
    assert held_out(one_day, 0).sum() == 20


def test_no_trips_are_refused(trips):
    with pytest.raises(TrajFlowError, match="no trips"):
        train(trips.take([]))
