"""What the jobs share: their sizes, and the inputs and models that are kept between runs."""

import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from .measuring import Measurement, command

CITY = "central-tokyo"


@dataclass(frozen=True)
class Setup:
    work: Path
    data: Path | None
    model: Path | None
    quick: bool
    widths: list[int]
    sizes: list[int]

    def count(self, full: int) -> int:
        return full // 50 if self.quick else full

    def minutes(self, full: float) -> float:
        return 0.05 if self.quick else full

    @property
    def city(self) -> str:
        return "San Francisco taxis" if self.data else "simulated trips in Central Tokyo"

    def trips(self, part: str) -> Path:
        """The city's `train` or `test` trips."""
        if self.data:
            return self.data / f"sf_cabs_{part}.parquet"
        count, seed = {"train": (200_000, 0), "test": (5_000, 1)}[part]
        options = "-n", self.count(count), "--seed", seed, "--region", CITY
        return self.cached_output(f"simulated_{part}.parquet", "simulate", *options)[0]

    def trained(self, name: str, *options: object) -> tuple[Path, Measurement]:
        """A model of the city, trained for ten minutes."""
        trips = self.trips("train")
        return self.cached_output(
            f"{trips.stem}-{name}", "train", trips, "--minutes", self.minutes(10), *options
        )

    def cached_output(self, name: str, *words: object) -> tuple[Path, Measurement]:
        """A command's output, and the measure of its making. It runs unless the work folder holds both."""
        path, record = self.work / name, self.work / f"{name}.made"
        if not (path.exists() and record.exists()):
            made = self.scratch("kept") / name
            record.write_text(json.dumps(asdict(command(*words, "-o", made).checked())))
            made.replace(path)
        return path, Measurement(**json.loads(record.read_text()))

    def scratch(self, name: str) -> Path:
        """An empty folder, so that no timed step resumes an earlier one."""
        shutil.rmtree(folder := self.work / "scratch" / name, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder
