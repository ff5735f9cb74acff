"""Training in batches, partitions and parts gives what training on everything at once would."""

import hashlib
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
from town import joined, town

from trajflow_core import simulate
from trajflow_core.data import dataset, limits
from trajflow_core.geo.paths import Paths
from trajflow_core.model.atlas import building
from trajflow_core.model.atlas.visits import steps_of
from trajflow_core.model.splits import fingerprint
from trajflow_core.privacy import people
from trajflow_core.runtime import spill
from trajflow_core.training import examples, train


def small_batches(monkeypatch):
    monkeypatch.setattr(limits, "BATCH_FIXES", 3000)
    monkeypatch.setattr(spill, "IN_MEMORY", 1)
    monkeypatch.setattr(dataset, "TRIPS_PER_BATCH", 70)
    monkeypatch.setattr(people, "STEPS_PER_PARTITION", 2000)
    monkeypatch.setattr(building, "STEPS_PER_PART", 1000)
    monkeypatch.setattr(building, "STEPS_AT_ONCE", 500)


def test_an_atlas_is_the_same_however_the_map_is_divided(monkeypatch):
    trips = simulate(300)
    steps, numbers = steps_of(Paths.of(trips), trips.time, np.arange(300)), np.arange(300)
    whole = building.build_atlas([steps], 1, numbers % 2)
    parted = building.build_atlas(np.array_split(steps, 3), 40 * building.STEPS_PER_PART, numbers % 2)
    assert np.array_equal(whole.keys, parted.keys) and len(whole.keys) > 50_000
    assert (whole.passes == parted.passes).mean() > 0.9999 and (whole.speed == parted.speed).mean() > 0.999


def test_a_model_is_the_same_whatever_the_batches(monkeypatch):
    trips = town(400)  # in which people's trips are mixed
    twin = replace(trips, table=trips.table.assign(user_id="twin")).take([0])

    def learned():
        return train.train(joined(trips, twin), privacy=False, settings={"steps": 20, "width": 16})

    whole = learned()
    small_batches(monkeypatch)
    parted = learned()
    assert (parted.card.people, parted.card.data) == (60, whole.card.data)
    for name, array in parted.recipe.arrays().items():
        assert np.isclose(array, whole.recipe.arrays()[name], rtol=1e-3, atol=1e-4).mean() > 0.999, name


def test_a_fingerprint_is_that_of_the_whole_arrays(monkeypatch):
    small_batches(monkeypatch)
    trips = town(200)
    content = b"".join(array.tobytes() for array in (trips.offsets, trips.time, trips.lat, trips.lon))
    assert fingerprint(trips) == hashlib.sha256(content).hexdigest()[:8]


def test_examples_are_drawn_by_weight_across_partitions(monkeypatch):
    monkeypatch.setattr(examples, "PARTITION_SIZE", 500)
    numbers = np.arange(3000)
    weight, held = 1.0 + 2 * (numbers % 2), numbers < 100
    parts = np.split(numbers, [50, 1000, 2000])  # the first is all held out
    batches = [(rows, [torch.tensor(rows)]) for rows in parts]
    partitioned = examples.Examples(batches, weight, held, 0)
    drawn = torch.cat([batch[0] for batch in islice(partitioned.draws(50, np.random.default_rng(0)), 1500)])
    assert drawn.min() == 100 and len(drawn.unique()) > 2890
    assert (drawn % 2).float().mean() == pytest.approx(0.75, abs=0.01)
    assert partitioned.validation[0].max() < 100
