import io
import sys

from trajflow_core.cli import main


def test_a_code_page_that_lacks_a_character_loses_no_message(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    assert main(["simulate", "-n", "1", "--region", "central-tokyo", "-o", str(tmp_path / "東.csv")]) == 0
    assert rb"\u6771.csv" in output.buffer.getvalue()
