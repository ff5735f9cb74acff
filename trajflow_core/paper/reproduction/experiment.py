"""What all jobs of one folder have in common, and where they keep things."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ...errors import TrajFlowError
from ...runtime.atomic import replacing

REFERENCES = "references"  # the job of each region that needs no model
STEP_SWEEP_RECIPE = "paper-no-fm"  # the recipe that is sampled at several numbers of steps
ALL_TRIPS = "all"  # the region that leaves no trip out


@dataclass(frozen=True)
class Experiment:
    """Results are comparable only if all of this is the same."""

    data: str  # fingerprints of the training and test trips
    minutes: float
    test_trips: int
    seed: int
    min_people: int
    settings: dict[str, Any]  # changes to every research recipe
    epsilon: float | None = None  # of the default recipes, if they are protected

    @property
    def privacy(self) -> str:
        """A sentence on how the default recipes were trained."""
        if self.epsilon is None:
            return "The default recipes are trained without privacy, as the research recipes are."
        return f"The default recipes are protected at epsilon {self.epsilon:g}; the research recipes are not."

    def begin(self, folder: Path) -> None:
        """Record the experiment in a new folder, or check that an old one holds the same."""
        path = folder / "results" / "study.json"
        if not path.exists():
            write_json(path, asdict(self))
        before = asdict(Experiment.of(folder))
        if differing := [name for name, value in asdict(self).items() if before[name] != value]:
            raise TrajFlowError(
                f"{folder} holds results that differ in {', '.join(differing)}. "
                "Repeat the command that made them, or name a new folder."
            )

    @staticmethod
    def of(folder: Path) -> "Experiment":
        try:
            return Experiment(**read_json(folder / "results" / "study.json"))
        except (FileNotFoundError, TypeError):
            raise TrajFlowError(f"{folder} holds no results. Give the trips to reproduce on.") from None


@dataclass(frozen=True)
class RegionFiles:
    """One region's files."""

    folder: Path
    region: str

    def scores(self, job: str) -> Path:
        """Written last, so a job is done if this exists."""
        return self._file("results", f"{job}.json")

    def simplified(self, recipe: str) -> Path:
        return self._file("results", f"{recipe}.safetensors")

    def error(self, job: str) -> Path:
        """The text and options of the TrajFlowError that ended a job, if one did."""
        return self.work(f"{job}.error.json")

    @property
    def test(self) -> Path:
        return self._file("results", "test.parquet")

    def work(self, name: str) -> Path:
        """Training trips, models and logs, which tables and figures do not need."""
        return self._file("work", name)

    def _file(self, part: str, name: str) -> Path:
        return self.folder / part / re.sub(r"[^a-z0-9.-]+", "_", self.region) / name


def write_json(path: Path, content: dict[str, Any]) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


def read_json(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise TrajFlowError(f"{path} is damaged. Delete it, and repeat the command that made it.") from None
