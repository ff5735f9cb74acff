import pytest
from town import town, trained


@pytest.fixture(scope="session")
def trips():
    return town()


@pytest.fixture(scope="session")
def model(trips):
    return trained(trips, steps=900)


@pytest.fixture(scope="session")
def folder(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "town"
    model.save(path)
    return path
