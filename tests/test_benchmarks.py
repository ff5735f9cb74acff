import json
import sys
from types import SimpleNamespace

import pytest

from benchmarks.__main__ import report
from benchmarks.measuring import Measurement, command
from benchmarks.rows import speedup_row

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows reports no peak memory")


def test_a_command_has_its_own_peak_memory_and_not_its_parents():
    ballast = b"x" * 200_000_000
    assert 0.001 < command("--help").gigabytes < len(ballast) / 2e9


def test_a_failed_command_gives_its_error_and_meets_no_target():
    failed = command("no-such-command")
    assert "invalid choice" in failed.error
    assert speedup_row("ours", failed, 100, 10, "").record()["verdict"] == "FAILED"


def test_a_broken_job_keeps_its_rows_and_wrong_answers_miss_their_target(tmp_path, capsys):
    def run(setup):
        for times, same in ((11, True), (9, True), (11, False)):
            yield speedup_row("ours", Measurement(1.0, 1.0), times, 10, "", same)
        raise ValueError("broken")

    assert not report("job", SimpleNamespace(run=run, __doc__="A job."), SimpleNamespace(work=tmp_path))
    verdicts = [row["verdict"] for row in json.loads((tmp_path / "job.json").read_text())]
    assert verdicts == ["met", "MISSED", "MISSED", "FAILED"]
    assert "| ours | 1 | 1 |" in capsys.readouterr().out
