"""Training that ends in a quick audit, against the people whom it set aside."""

from functools import partial, update_wrapper
from typing import Any

import numpy as np

from ..files.stock import Stock
from ..model import Model, training
from .checks import QUICK, run_checks
from .targets import Group


def quick_audit(
    model: Model, stock: Stock, person: np.ndarray, learned: np.ndarray, aside: np.ndarray
) -> dict[str, Any]:
    everyone = Group(stock, person)
    return run_checks(model, everyone.take(learned), everyone.take(aside), QUICK).figures()


train = update_wrapper(partial(training.train, auditor=quick_audit), training.train)
