import pytest
from auditing.splits import REGION, in_three

from trajflow_core import simulate
from trajflow_core.auditing import checks


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr(checks, "FULL", checks.QUICK)


@pytest.fixture(scope="package")
def groups():
    """Simulated trips of three separate groups of commuters."""
    return in_three(simulate(3600, region=REGION))
