"""Renaming and deleting data, regions and models, with all that refers to them."""

import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...errors import TrajFlowError
from ...model.record import record_path
from . import audits, check_name, datasets, home, models, names_in, regions, runs, scores

SUBFOLDERS = {"data": "data", "region": "regions", "model": "models"}
TAKEN = {"data": datasets.names, "region": regions.names, "model": models.taken}


def is_own(kind: str, name: str) -> bool:
    return name in names_in(SUBFOLDERS[kind])


def rename(kind: str, name: str, new_name: str) -> None:
    folder, used_by = _folder_of(kind, name), _idle_runs_of(kind, name)
    check_name(new_name, set(TAKEN[kind]()) - {name})
    renamed = folder.rename(folder.with_name(new_name))
    for run in used_by:
        if kind == "model":
            run.forget()
        else:
            run.write_job(replace(run.job, **{kind: new_name}))  # type: ignore[arg-type]
    if kind == "model" and record_path(folder).exists():
        record_path(folder).rename(record_path(renamed))
    if kind == "data":
        scores.follow_data(name, new_name)
        audits.follow_data(name, new_name)


def delete(kind: str, name: str) -> None:
    """The thing itself goes last, so that a deletion which is cut short can be repeated."""
    folder = _folder_of(kind, name)
    for run in _idle_runs_of(kind, name):
        run.forget()
    if kind == "data":
        scores.follow_data(name, None)
        audits.follow_data(name, None)
    if kind == "model":
        for path in _files_about(name).difference(*map(_files_about, set(models.names()) - {name})):
            path.unlink(missing_ok=True)
        if not folder.is_symlink():
            record_path(folder).unlink(missing_ok=True)
    if folder.is_symlink():  # what it points to is the user's own
        folder.unlink()
    else:
        shutil.rmtree(folder)


def _folder_of(kind: str, name: str) -> Path:
    if not is_own(kind, name):
        raise TrajFlowError(f"You have no {kind} named {name}.")
    return home() / SUBFOLDERS[kind] / name


def _idle_runs_of(kind: str, name: str) -> list[runs.BackgroundRun]:
    found = [run for run in runs.every() if name == (run.name if kind == "model" else getattr(run.job, kind))]
    if busy := [run.name for run in found if run.state in runs.BUSY]:
        raise TrajFlowError(f"The training of {busy[0]} is using it. Stop that on the Models page, or wait.")
    return found


def _files_about(model: str) -> set[Path]:
    """Copies of one model share them."""
    with suppress(TrajFlowError):  # it is damaged
        return {models.file_about(model, subfolder) for subfolder in ("scores", "audits", "stations")}
    return set()
