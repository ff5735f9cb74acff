"""Training runs. Each is a folder that a process of its own works in, so it outlives any page or tab."""

import shutil
import subprocess
import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from . import adding, home, models, names_in, networks, read_json, write_json

State = Literal["running", "stopping", "stopped", "failed", "finished"]
BUSY = ("running", "stopping")
# Windows' CREATE_NEW_PROCESS_GROUP and CREATE_NO_WINDOW: a console of its own, which is never shown.
OWN_CONSOLE = 0x00000200 | 0x08000000

_started: dict[Path, subprocess.Popen] = {}  # a new process needs a while to take its lock


@dataclass(frozen=True)
class TrainingJob:
    data: str
    region: str
    recipe: str
    minutes: float
    min_people: int
    seed: int
    privacy: bool = True
    epsilon: float | None = None
    network: str | None = None  # a map's path: absolute, or in the run's folder


@dataclass(frozen=True)
class BackgroundRun:
    name: str

    @property
    def folder(self) -> Path:
        return home() / "runs" / self.name

    @property
    def job(self) -> TrainingJob:
        return TrainingJob(**read_json(self.folder / "job.json"))

    def write_job(self, job: TrainingJob) -> None:
        write_json(self.folder / "job.json", asdict(job))

    @property
    def status(self) -> dict[str, Any]:
        """The fields of the last `Progress`, any `error`, and whether it `may_resume` after that."""
        with self._status_lock:
            return read_json(self.folder / "news.json")

    def update_status(self, **status: Any) -> None:
        with self._status_lock:
            write_json(path := self.folder / "news.json", read_json(path) | status)

    @property
    def _status_lock(self) -> FileLock:
        """Windows cannot replace a file that another process is reading."""
        return FileLock(self.folder / "news.lock")

    @property
    def lock(self) -> FileLock:
        """Held by the process, and freed by the system however that ends."""
        return FileLock(self.folder / "lock")

    @property
    def log(self) -> Path:
        return self.folder / "log.txt"

    @property
    def has_checkpoint(self) -> bool:
        return (self.folder / "model.training").exists()

    @property
    def stop_requested(self) -> bool:
        return (self.folder / "stop").exists()

    @property
    def state(self) -> State:
        if self._is_alive():
            return "stopping" if self.stop_requested else "running"
        if models.folder_of(self.name).exists():
            return "finished"
        return "failed" if self.status.get("error") else "stopped"

    def _is_alive(self) -> bool:
        if self.folder in _started and _started[self.folder].poll() is None:
            return True
        try:
            with self.lock.acquire(timeout=0.1):  # another tab may be asking too
                return False
        except Timeout:
            return True

    def resume(self, minutes: float | None = None) -> None:
        """Work until `minutes` have been spent in all: by default, the job's."""
        if self._is_alive():
            return
        (self.folder / "stop").unlink(missing_ok=True)
        self.update_status(error=None)
        budget = str(minutes or self.job.minutes)
        command = [sys.executable, "-P", "-m", f"{__package__}.worker", self.name, budget]
        # Apart from the app's terminal, so that neither Ctrl-C nor closing it ends the run.
        apart: dict[str, Any] = (
            {"creationflags": OWN_CONSOLE} if sys.platform == "win32" else {"start_new_session": True}
        )
        with self.log.open("ab") as log:
            _started[self.folder] = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **apart
            )

    def stop(self) -> None:
        (self.folder / "stop").touch()

    def forget(self) -> None:
        if self.folder.exists() and not self._is_alive():
            shutil.rmtree(self.folder)


def every() -> list[BackgroundRun]:
    return [run for run in map(BackgroundRun, names_in("runs")) if (run.folder / "job.json").exists()]


def start(name: str, job: TrainingJob, network: networks.NetworkFile = None) -> None:
    with adding("runs", name, models.taken()) as folder:
        write_json(folder / "job.json", asdict(replace(job, network=networks.keep(network, folder))))
        write_json(folder / "news.json", {"seconds": 0, "budget": 60 * job.minutes, "losses": []})
    BackgroundRun(name).resume()
