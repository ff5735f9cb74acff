"""The finished features in the order of use, by command and through the API. Each feeds the next."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

import trajflow_core as api

from .inputs import CITY
from .measuring import Results, timed

ROAD = "Asamori-dori"  # an avenue of the simulated city
TRIPS_PER_ROW = 20  # the default of `times`, for each pair of places and hour


class Plan(NamedTuple):
    folder: str  # for what the steps write
    count: int  # of trips
    minutes: float  # of each training, and of the audit
    raw_logs: str  # of as many trips, with no modes
    network: str


class Step(NamedTuple):
    words: list[Any]  # of its command
    function: str  # of the API, which is imported before the clock starts
    work: Callable[[Any], Any]  # the same as the command's, given that function


def steps(plan: Plan) -> dict[str, Step]:
    folder, count, minutes, raw, network = Path(plan.folder), *plan[1:]
    logs, trips, inferred, pseudo = (
        folder / f"{name}.parquet" for name in ("logs", "trips", "modes", "pseudo")
    )
    model, routed, layer, table = (folder / name for name in ("model", "routed", "links.gpkg", "times.csv"))
    closed, places = _write_closure(folder), _write_places(folder, count)
    protected = {"minutes": minutes, "network": network, "epsilon": 4}
    peak = {"mode": "CAR", "hours": "7-9"}

    def generating(model: Path) -> Step:
        return Step(
            ["generate", model, "-n", count, "-o", pseudo],
            "load_model",
            lambda load: api.write_trips(load(model).generate(count), pseudo),
        )

    def counting(source: Path, **options: Any) -> Step:
        return Step(
            ["volumes", source, *flags(options), "-o", layer, "--overwrite"],
            "volumes",
            lambda volumes: volumes(source, **options).write(layer, overwrite=True),
        )

    return {
        "simulate": Step(
            ["simulate", "-n", count, "--region", CITY, "-o", logs],
            "simulate",
            lambda simulate: api.write_trips(simulate(count, region=CITY), logs),
        ),
        "prepare": Step(
            ["prepare", logs, "-o", trips, "--overwrite"],
            "read_trips",
            lambda read: api.write_trips(read(logs), trips, overwrite=True),
        ),
        "prepare raw logs and infer modes": Step(
            ["prepare", raw, "--modes", "infer", "-o", inferred],
            "read_trips",
            lambda read: api.write_trips(read(raw, modes="infer"), inferred),
        ),
        "train": Step(
            ["train", trips, "--minutes", minutes, "-o", model],
            "train",
            lambda train: train(trips, model, minutes=minutes),
        ),
        "generate": generating(model),
        "evaluate": Step(["evaluate", trips, pseudo], "evaluate", lambda evaluate: evaluate(trips, pseudo)),
        "audit": Step(
            ["audit", model, trips, "--minutes", minutes, "--json"],
            "audit",
            lambda audit: audit(model, trips, minutes=minutes),
        ),
        "compress": Step(["compress", trips], "evaluation.compression", lambda compress: compress(trips)),
        "train, protected, on a network": Step(
            ["train", trips, *flags(protected), "-o", routed],
            "train",
            lambda train: train(trips, routed, **protected),
        ),
        "generate on a network": generating(routed),
        "volumes of a model": counting(routed, n=count),
        "volumes with a road closed": counting(routed, n=count, close=closed),
        "volumes of trips, matched to a map": counting(trips, network=network),
        "times": Step(
            ["times", routed, places, *flags(peak), "-o", table],
            "travel_times",
            lambda times: times(routed, places, **peak).write(table),
        ),
    }


def flags(options: dict[str, Any]) -> list[Any]:
    return [word for name, value in options.items() for word in (f"--{name}", value)]


def through_api(name: str, *plan: Any) -> Results:
    step = steps(Plan(*plan))[name]
    function = resolve_name(":".join(f"trajflow_core.{step.function}".rsplit(".", 1)))
    return {"seconds": timed(lambda: step.work(function))[0]}


def every_step(*plan: Any) -> Results:
    return {name: through_api(name, *plan) for name in steps(Plan(*plan))}


def _write_closure(folder: Path) -> Path:
    (path := folder / "closed.txt").write_text(ROAD)
    return path


def _write_places(folder: Path, trips: int) -> Path:
    """Along a line through the city: so many that two hours between them take about that many trips."""
    count = round((trips / 2 / TRIPS_PER_ROW) ** 0.5) + 1
    rows = (f"place {n},{35.65 + 0.06 * n / count},{139.70 + 0.08 * n / count}" for n in range(count))
    (path := folder / "places.csv").write_text("\n".join(["name,lat,lon", *rows]))
    return path
