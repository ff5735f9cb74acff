"""Windows is played by its documented refusals, on any system."""

import sys
from pathlib import Path

import pytest

from trajflow_core.runtime import atomic, system
from trajflow_core.runtime.atomic import replacing


@pytest.mark.parametrize(("windows", "private", "mode"), [(0, 0, 0o700), (1, 0, 0o777), (1, 1, 0o700)])
def test_windows_restricts_only_a_private_files_folder(windows, private, mode, tmp_path, monkeypatch):
    modes, mkdir = {}, Path.mkdir
    monkeypatch.setattr(system, "WINDOWS", windows)
    monkeypatch.setattr(
        Path, "mkdir", lambda path, mode=0o777, **more: mkdir(path, modes.setdefault(path, mode), **more)
    )
    with replacing(tmp_path / "file", private) as scratch:
        scratch.touch()
    assert modes[scratch.parent] == mode
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


@pytest.mark.skipif(sys.platform == "win32", reason="it has access lists instead")
def test_a_private_file_is_its_owners_alone(tmp_path):
    with replacing(tmp_path / "file", private=True) as scratch:
        scratch.touch()
    assert (tmp_path / "file").stat().st_mode & 0o777 == 0o600


def test_windows_waits_for_a_reader_to_close_the_file_but_not_for_ever(tmp_path, monkeypatch):
    def write(text, refusals):
        def refusing(new, old):
            if next(refused, False):
                raise PermissionError("Access is denied")
            replace(new, old)

        refused = iter([True] * refusals)
        monkeypatch.setattr(Path, "replace", refusing)
        with replacing(path) as scratch:
            scratch.write_text(text)

    path, replace = tmp_path / "news.json", Path.replace
    monkeypatch.setattr(system, "WINDOWS", True)
    monkeypatch.setattr(atomic, "RETRY_SECONDS", 0)
    write("first", 3)
    with pytest.raises(PermissionError):
        write("second", 1000)
    assert path.read_text() == "first" and list(tmp_path.iterdir()) == [path]
