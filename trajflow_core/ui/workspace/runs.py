"""Training runs. Each is a folder that a process of its own works in, so it outlives any page or tab."""

import json
import shutil
import subprocess
import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import IO, Any, Literal

from filelock import FileLock, Timeout

from ...network.reading import check_network_file
from ...runtime.atomic import replacing
from . import adding, home, models, names_in

State = Literal["running", "stopping", "stopped", "failed", "finished"]

NetworkFile = Path | IO[bytes] | None  # one on this computer, or an upload with a name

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
        return TrainingJob(**json.loads((self.folder / "job.json").read_bytes()))

    @property
    def status(self) -> dict[str, Any]:
        """The fields of the last `Progress`, and any `error` with the names of the `options` that cure it."""
        return json.loads((self.folder / "news.json").read_bytes())

    @property
    def lock(self) -> FileLock:
        """Held by the process, and freed by the system however that ends."""
        return FileLock(self.folder / "lock")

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

    def update_status(self, **status: Any) -> None:
        merged = self.status | status
        with replacing(self.folder / "news.json") as scratch:
            scratch.write_text(json.dumps(merged), encoding="utf-8")

    def resume(self, minutes: float | None = None) -> None:
        """Work until `minutes` have been spent in all: by default, the job's."""
        if self._is_alive():
            return
        (self.folder / "stop").unlink(missing_ok=True)
        self.update_status(error=None, options=[])
        command = [
            sys.executable,
            "-P",
            "-m",
            f"{__package__}.worker",
            self.name,
            str(minutes or self.job.minutes),
        ]
        _started[self.folder] = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)

    def retry(self, network: NetworkFile = None, **changes: Any) -> None:
        """Train again with a map, or with other fields of the job."""
        if not self._is_alive():
            _write_job(self.folder, replace(self.job, **changes), network)
            self.resume()

    def stop(self) -> None:
        (self.folder / "stop").touch()

    def forget(self) -> None:
        if self.folder.exists() and not self._is_alive():
            shutil.rmtree(self.folder)


def every() -> list[BackgroundRun]:
    return [run for run in map(BackgroundRun, names_in("runs")) if (run.folder / "job.json").exists()]


def start(name: str, job: TrainingJob, network: NetworkFile = None) -> None:
    with adding("runs", name, models.taken()) as folder:
        _write_job(folder, job, network)
        status = {"seconds": 0, "budget": 60 * job.minutes, "losses": []}
        (folder / "news.json").write_text(json.dumps(status), encoding="utf-8")
    BackgroundRun(name).resume()


def _write_job(folder: Path, job: TrainingJob, network: NetworkFile) -> None:
    if isinstance(network, Path):
        job = replace(job, network=str(check_network_file(network)))
    elif network is not None:
        kept = Path("network", Path(network.name).name)  # its ending tells its format
        network.seek(0)
        with replacing(folder / kept) as scratch:
            scratch.write_bytes(network.read())
        job = replace(job, network=str(kept))
    with replacing(folder / "job.json") as scratch:
        scratch.write_text(json.dumps(asdict(job)), encoding="utf-8")
