"""Training in real processes on loopback."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from releases import town_map
from town import town

from trajflow_core import load_model, write_trips

HERE = Path(__file__).parent
LOOPBACK = socket.if_indextoname(1)


def torchrun(*command):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    done = subprocess.run(
        [*launcher, "--master-addr=127.0.0.1", f"--master-port={port}", *map(str, command)],
        env=os.environ
        | {
            "PYTHONPATH": os.pathsep.join(map(str, HERE.parents[:2])),
            "OMP_NUM_THREADS": "1",
            "GLOO_SOCKET_IFNAME": LOOPBACK,
        },
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stderr


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    """The folder of each, after rank.py."""
    torchrun(HERE / "rank.py", folder := tmp_path_factory.mktemp("ranks"))
    return folder / "0", folder / "1"


def told_by(ranks):
    return [json.loads((rank / "told.json").read_text()) for rank in ranks]


def test_two_ranks_share_the_batches_resume_together_and_end_with_equal_weights(ranks):
    first, second = (np.load(rank / "arrays.npz") for rank in ranks)
    assert all(np.array_equal(first[name], second[name]) for name in first)
    assert first["flow.shape.leave.weight"].any()  # which starts at zero
    told = told_by(ranks)
    ours, theirs = (np.array(one["drawn"]) for one in told)
    assert ours[:, 0].tolist() == theirs[:, 0].tolist() == [128] * 30
    assert (ours[:, 1] != theirs[:, 1]).all()
    assert all("different trips or options" in one["refusal"] for one in told)
    assert [(rank / "model").exists() for rank in ranks] == [True, False]


def test_only_the_first_rank_draws_noise_and_both_learn_from_it(ranks):
    first, second = (np.load(rank / "protected-arrays.npz") for rank in ranks)
    assert all(np.array_equal(first[name], second[name]) for name in first)
    ours, theirs = told_by(ranks)
    assert ours["noise"] == ours["releases"] == theirs["releases"] and not theirs["noise"]
    assert "links" in ours["noise"]
    assert sorted(path.name for path in ranks[1].glob("protected*")) == ["protected-arrays.npz"]


def test_the_command_stops_every_rank_when_the_time_is_up(tmp_path):
    write_trips(town(200), trips := tmp_path / "trips.parquet")
    options = "--no-privacy", "--minutes", 0.03, "--set", "steps=100000", "--set", "width=16"
    paths = trips, "--network", town_map(tmp_path), "-o", tmp_path / "model"
    said = torchrun("-m", "trajflow_core", "train", *paths, *options)
    model = load_model(tmp_path / "model")
    assert said.count("Saved") == 1 and model.links_of(model.generate(5))["trip_id"].nunique() == 5
