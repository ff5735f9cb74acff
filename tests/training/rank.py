"""One process of a test under torchrun: FOLDER. Each has a folder of its own, as on separate machines."""

import json
import os
import sys
from pathlib import Path

import numpy as np
from releases import protected, town_map
from town import town

from trajflow_core import TrajFlowError, train
from trajflow_core.training import examples, loop
from trajflow_core.training.ledger import Ledger

rank = int(os.environ["RANK"])
folder, trips, draws, told = Path(sys.argv[1], str(rank)), town(200), examples.Examples.draws, {"drawn": []}
folder.mkdir()
loop.SAVE_EVERY = 0


def watched(self, batch, random):
    for columns in draws(self, batch, random):
        told["drawn"].append([len(columns[0]), columns[0].sum().item()])
        yield columns


def interrupt(progress):
    if len(told["drawn"]) == 10:
        raise KeyboardInterrupt


examples.Examples.draws = watched
options = {"output": folder / "model", "privacy": False, "settings": {"steps": 30, "width": 16}}
try:
    train(trips, progress=interrupt, **options)
except KeyboardInterrupt:
    np.savez(folder / "arrays", **train(trips, **options).recipe.arrays())
try:
    train(trips, seed=rank, **options)
except TrajFlowError as error:
    told["refusal"] = str(error)

examples.Examples.draws, release, told["noise"] = draws, Ledger.__call__, []
Ledger.__call__ = lambda self, name, draw: release(self, name, lambda: told["noise"].append(name) or draw())
model = protected(town(1200, people=600), folder / "protected", network=town_map(folder))
np.savez(folder / "protected-arrays", **model.recipe.arrays())
told["releases"] = list(model.card.releases)
(folder / "told.json").write_text(json.dumps(told))
