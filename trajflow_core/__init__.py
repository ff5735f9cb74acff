"""Learn from private GPS logs and generate pseudo trips to share."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .auditing import audit as audit
    from .data.requests import Requests as Requests
    from .data.trips import Trips as Trips
    from .errors import Advice as Advice
    from .errors import Option as Option
    from .errors import TrajFlowError as TrajFlowError
    from .evaluation import evaluate as evaluate
    from .files import read_requests as read_requests
    from .files import read_trips as read_trips
    from .files import write_trips as write_trips
    from .model import Model as Model
    from .model import load_model as load_model
    from .planning import travel_times as travel_times
    from .planning import volumes as volumes
    from .simulation import simulate as simulate
    from .simulation import simulate_network as simulate_network
    from .training.train import train as train

# Torch's threads sleep while they wait for one another. Spinning, they would hold the cores that the awaited
# thread needs whenever another program has one. OpenMP reads this once, when torch is imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

# Imported on first use, so that reading a file or printing help does not wait for torch.
_MODULES = {
    "Advice": "errors",
    "Model": "model",
    "Option": "errors",
    "Requests": "data.requests",
    "TrajFlowError": "errors",
    "Trips": "data.trips",
    "audit": "auditing",
    "evaluate": "evaluation",
    "load_model": "model",
    "read_requests": "files",
    "read_trips": "files",
    "simulate": "simulation",
    "simulate_network": "simulation",
    "train": "training.train",
    "travel_times": "planning",
    "volumes": "planning",
    "write_trips": "files",
}
__all__ = list(_MODULES)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
