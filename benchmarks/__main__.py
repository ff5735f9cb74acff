"""Time TrajFlow beside its peers, and say whether each target is met."""

import argparse
import json
import os
import sys
import time
import traceback
from collections.abc import Iterator
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from types import ModuleType

from .inputs import Setup
from .jobs import LONG_JOBS, SHORT_JOBS
from .measuring import CPU_TIME, ROOT, Measurement
from .rows import Row, cell, markdown

JOBS = SHORT_JOBS + LONG_JOBS


def absolute(text: str) -> Path:
    return Path(text).resolve()


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=JOBS, metavar="JOB", help="these jobs (default: all but the long ones)")
    add("--list", action="store_true", help="name the jobs")
    add("--data", type=absolute, help="folder of sf_cabs_train and sf_cabs_test.parquet (default: simulate)")
    add("--network", type=absolute, help="the map of the city in --data")
    add("--earlier", type=absolute, metavar="CHECKOUT", help="of version 0.2.0, as the peer of evaluate")
    add("--work", type=absolute, default=ROOT / "build/benchmarks", help="keeps inputs, models and results")
    add("--model", type=absolute, help="the default recipe's model of the city (default: train one)")
    add("--network-model", type=absolute, help="the same, on the city's map (default: train one)")
    add("--widths", nargs="+", type=int, default=[32], help="of the paper's recipe in the race (default: 32)")
    add("--sizes", nargs="+", type=int, help="trips in the nation (default: 300000 3000000)")
    add("--quick", action="store_true", help="everything tiny, to check that it runs")
    add("--cpu", action="store_true", help="CPU time in place of wall time, for a machine that is not idle")
    arguments = parser.parse_args()
    city = [arguments.data / f"sf_cabs_{part}.parquet" for part in ("train", "test") if arguments.data]
    for path in (*city, arguments.network, arguments.earlier, arguments.model, arguments.network_model):
        if path and not path.exists():
            parser.error(f"{path} does not exist")
    return arguments


def rows_of(job: ModuleType, setup: Setup) -> Iterator[Row]:
    """A job that breaks keeps its rows so far, and stops no other."""
    try:
        yield from job.run(setup)
    except Exception as error:
        traceback.print_exc()
        yield Row("the rest of this job", Measurement(error=repr(error)))


def report(name: str, job: ModuleType, setup: Setup) -> bool:
    """Run a job, print its table, and say whether everything in it ran."""
    records, start = [], time.perf_counter()
    for row in rows_of(job, setup):
        records.append(row.record())
        (setup.work / f"{name}.json").write_text(json.dumps(records, indent=2))
        print(f"[{name}]", *map(cell, records[-1].values()), file=sys.stderr, flush=True)
    took = f"The job took {time.perf_counter() - start:,.0f} s."
    print(f"\n## {name}\n\n{job.__doc__.splitlines()[0]} {took}\n\n{markdown(records)}", flush=True)
    return all(record["verdict"] != "FAILED" for record in records)


def main() -> int:
    arguments = parse()
    names = arguments.only or (JOBS if arguments.list or arguments.quick else SHORT_JOBS)
    jobs = {name: import_module(f".jobs.{name}", __package__) for name in names}
    if arguments.list:
        print(*(f"{name:13}{job.__doc__.splitlines()[0]}" for name, job in jobs.items()), sep="\n")
        return 0
    quick = arguments.quick
    (work := arguments.work / "quick" if quick else arguments.work).mkdir(parents=True, exist_ok=True)
    sizes = sorted(arguments.sizes or ([1500, 15_000] if quick else [300_000, 3_000_000]))
    options = vars(arguments) | {"work": work, "sizes": sizes}
    setup = Setup(**{field.name: options[field.name] for field in fields(Setup)})
    if arguments.cpu:
        os.environ[CPU_TIME] = "1"
    limits = [f"{name}={value}" for name, value in os.environ.items() if name.endswith("_NUM_THREADS")]
    print(f"# Benchmarks\n\n{', '.join([f'{os.cpu_count()} cores', *limits])}. The city: {setup.city}.")
    print("Times are CPU time, summed over threads.\n" * arguments.cpu, end="")
    print("This is a quick run, whose figures and verdicts mean nothing.\n" * quick, end="", flush=True)
    ran = [report(name, job, setup) for name, job in jobs.items()]
    return 0 if all(ran) else 1


if __name__ == "__main__":
    sys.exit(main())
