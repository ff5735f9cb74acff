from functools import cache

import pytest
import torch
from bends import bends

from trajflow_core import train
from trajflow_core.paper import backbones, learning

SMALL = {"width": 16, "blocks": 1, "k": 7, "batch": 48, "rate": 5e-3, "epochs": 25, "schedule": "decay"}


@pytest.fixture(scope="package", autouse=True)
def brief():
    """Networks this small are fastest on one thread, above all on a busy machine."""
    threads, learn, learned = torch.get_num_threads(), learning.learn_length_speed, {}

    def once(data, *options):
        """Every recipe would learn the same lengths and speeds from the same trips."""
        if (key := (data.trips.length.tobytes(), data.held.tobytes(), *data.modes)) not in learned:
            learned[key] = learn(data, *options)
        return learned[key]

    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(learning, "LENGTH_SPEED_STEPS", 60)
        patch.setattr(learning, "learn_length_speed", once)
        patch.setattr(learning, "VALIDATION_DRAWS", 64)
        yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def trained():
    """Trains for a number of steps, far within the time budget."""

    @cache
    def model(recipe, **settings):
        with pytest.MonkeyPatch.context() as patch:
            if recipe != "paper" or settings:  # the whole U-Net is slow, so only that model has it
                patch.setattr(backbones, "MULTIPLIERS", (1, 2))
            return train(bends(400), recipe=recipe, settings=SMALL | settings, minutes=1000)

    return model
