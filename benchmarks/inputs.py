"""What the jobs share: their sizes, and the inputs and models that are kept between runs."""

import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from .measuring import Measurement, Results, call, command

CITY = "central-tokyo"
PROTECTED = "--epsilon", 4  # the default, but for simulated trips


@dataclass(frozen=True, eq=False)
class Setup:
    work: Path
    data: Path | None
    network: Path | None
    earlier: Path | None
    model: Path | None
    network_model: Path | None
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

    @property
    def nation(self) -> str:
        return CITY if self.quick else "japan"

    def trips(self, part: str) -> Path:
        """The city's `train` or `test` trips."""
        if self.data:
            return self.data / f"sf_cabs_{part}.parquet"
        count, seed = {"train": (200_000, 0), "test": (5_000, 1)}[part]
        options = "-n", self.count(count), "--seed", seed, "--region", CITY
        return self.cached_output(f"simulated_{part}.parquet", "simulate", *options)[0]

    def city_map(self) -> Path:
        if self.data and not self.network:
            raise RuntimeError("This needs the city's map: give --network.")
        return self.network or self.simulated_map(CITY)

    def simulated(self, region: str, count: int) -> Path:
        options = "-n", count, "--region", region
        return self.cached_output(f"simulated_{region}_{count}.parquet", "simulate", *options)[0]

    def simulated_map(self, region: str) -> Path:
        if not (path := self.work / f"{region}.osm.pbf").exists():
            one = self.scratch("map") / "trip.parquet"
            command("simulate", "-n", 1, "--region", region, "-o", one, "--network", path).checked()
        return path

    def raw_logs(self, region: str, count: int, modes: bool) -> Path:
        """Simulated fixes as a server logs them: in order of time, and not cut into trips."""
        if not (path := self.work / f"raw_{region}_{count}{'_modes' * modes}.parquet").exists():
            made, columns = self.scratch("raw") / path.name, "user_id, time, lat, lon" + ", mode" * modes
            call(sort_by_time, self.simulated(region, count), columns, made).checked()
            made.replace(path)
        return path

    def default_model(self, on_network: bool = False) -> Path:
        if on_network:
            return self.network_model or self.trained("network", *PROTECTED, "--network", self.city_map())[0]
        return self.model or self.trained("protected", *PROTECTED)[0]

    def scores(self, model: Path) -> Results:
        """Of a model's answers to the test trips' requests."""
        test, answers = self.trips("test"), self.scratch("answers") / "trips.parquet"
        command("generate", model, "--like", test, "-o", answers).checked()
        return command("evaluate", test, answers, "--json").checked().results["scores"]["generated"]

    def trained(self, name: str, *options: object) -> tuple[Path, Measurement]:
        """A model of the city, given ten minutes."""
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


def sort_by_time(trips: str, columns: str, output: str) -> Results:
    """On disk, since a nation's fixes do not fit in memory."""
    import duckdb

    with duckdb.connect(config={"temp_directory": f"{output}.sorting", "memory_limit": "4GB"}) as database:
        database.read_parquet(trips).project(columns).order("time, user_id").write_parquet(output)
    return {}
