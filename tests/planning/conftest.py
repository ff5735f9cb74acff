import pytest
from bridges import network_of

from trajflow_core import load_model


@pytest.fixture(scope="package")
def network(tmp_path_factory):
    return network_of(tmp_path_factory.mktemp("bridges"))


@pytest.fixture(scope="package")
def tokyo():
    return load_model("central-tokyo")
