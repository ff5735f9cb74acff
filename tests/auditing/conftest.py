import pytest
from auditing.splits import in_three
from town import trained

from trajflow_core import simulate


@pytest.fixture(scope="package")
def groups():
    """Simulated trips of three separate groups of people."""
    return in_three(simulate(4500, region="central-tokyo"))


@pytest.fixture(scope="package")
def model(groups):
    return trained(groups[0], steps=60)
