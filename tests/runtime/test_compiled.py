import os
import subprocess
import sys

CALLEE = """
from trajflow_core.runtime.compiled import kernel

OFFSET = 100

@kernel
def scaled(x):
    return 2 * x
"""
CALLER = """
import callee
from callee import scaled
from trajflow_core.runtime.compiled import kernel

@kernel
def outer(x):
    return scaled(x) + callee.OFFSET

print(outer(1), sum(outer.stats.cache_hits.values()))
"""


def test_a_change_in_another_file_is_compiled_and_no_change_is_not(tmp_path):
    def answer_and_cache_hits():
        env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        return list(
            map(int, subprocess.check_output([sys.executable, tmp_path / "caller.py"], env=env).split())
        )

    (tmp_path / "callee.py").write_text(CALLEE)
    (tmp_path / "caller.py").write_text(CALLER)
    assert [answer_and_cache_hits(), answer_and_cache_hits()] == [[102, 0], [102, 1]]
    # Each differs in one thing from the first, which stays in the cache.
    for old, new, expected in [("2 * x", "30 * x", 130), ("100", "5000", 5002)]:
        (tmp_path / "callee.py").write_text(CALLEE.replace(old, new))
        assert answer_and_cache_hits() == [expected, 0]
