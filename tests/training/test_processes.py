"""Training in real processes on loopback."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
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
        | {"PYTHONPATH": str(HERE.parent), "OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": LOOPBACK},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stderr


def test_two_ranks_share_the_batches_resume_together_and_end_with_equal_weights(tmp_path):
    torchrun(HERE / "rank.py", tmp_path)
    first, second = (np.load(tmp_path / rank / "arrays.npz") for rank in "01")
    assert all(np.array_equal(first[name], second[name]) for name in first)
    assert first["flow.shape.leave.weight"].any()  # which starts at zero
    told = [json.loads((tmp_path / rank / "told.json").read_text()) for rank in "01"]
    ours, theirs = (np.array(one["drawn"]) for one in told)
    assert ours[:, 0].tolist() == theirs[:, 0].tolist() == [128] * 30
    assert (ours[:, 1] != theirs[:, 1]).all()
    assert all("different trips or options" in one["refusal"] for one in told)
    assert (tmp_path / "0/model").exists() and not (tmp_path / "1/model").exists()


def test_the_command_stops_every_rank_when_the_time_is_up(tmp_path):
    write_trips(town(200), trips := tmp_path / "trips.parquet")
    options = "--minutes", 0.03, "--set", "steps=100000", "--set", "width=16"
    said = torchrun("-m", "trajflow_core", "train", trips, "-o", tmp_path / "model", *options)
    assert said.count("Saved") == 1 and len(load_model(tmp_path / "model").generate(5)) == 5
