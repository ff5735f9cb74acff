"""The public names: listed by `dir`, and each documented with its arguments and an example."""

import inspect
import re

import pytest

import trajflow_core
from trajflow_core.evaluation import compression
from trajflow_core.paper.reproduction import assemble, reproduce

PUBLIC = [*(getattr(trajflow_core, name) for name in trajflow_core.__all__), compression, reproduce, assemble]


def test_dir_lists_the_api_and_nothing_else():
    assert dir(trajflow_core) == sorted(trajflow_core.__all__)
    assert {"Advice", "Option", "Trips", "audit", "evaluate", "train"} <= set(dir(trajflow_core))


@pytest.mark.parametrize("public", PUBLIC, ids=lambda public: public.__name__)
def test_a_docstring_has_an_example_and_names_each_argument(public):
    docstring = inspect.getdoc(public) or ""
    assert ">>> " in docstring
    if inspect.isfunction(public):
        assert set(inspect.signature(public).parameters) <= set(re.findall(r"\w+", docstring))
