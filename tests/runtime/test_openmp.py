import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(("given", "policy"), [({}, "PASSIVE"), ({"OMP_WAIT_POLICY": "ACTIVE"}, "ACTIVE")])
def test_waiting_threads_are_told_to_sleep_before_torch_loads_unless_the_user_chose(given, policy):
    script = "import os, sys, trajflow_core; print(os.environ['OMP_WAIT_POLICY'], 'torch' in sys.modules)"
    env = {name: value for name, value in os.environ.items() if name != "OMP_WAIT_POLICY"} | given
    assert subprocess.check_output([sys.executable, "-c", script], env=env, text=True) == f"{policy} False\n"
