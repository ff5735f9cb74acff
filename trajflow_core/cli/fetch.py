"""Download a public data set and prepare its trips."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from .prepare import report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", type=str.lower, choices=["geolife", "porto"])
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="the trips file, beside which the download is kept (default: DATASET.parquet)",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace a file that holds other data")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")


def run(arguments: Namespace) -> None:
    from ..files import check_output, write_trips
    from ..files.datasets import DATASETS, fetch

    dataset = DATASETS[arguments.dataset]
    output = arguments.output or Path(f"{dataset.name}.parquet")
    check_output(output, overwrite=arguments.overwrite)
    print(f"{dataset.title}\nLicence: {dataset.licence}", file=sys.stderr)
    trips, summary = fetch(dataset, output.parent)
    write_trips(trips, output, overwrite=arguments.overwrite)
    report(summary, arguments.json)
    print(f"Wrote {output}", file=sys.stderr)
