"""Options shared by the commands that write trips."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from ..errors import Advice
from .flags import as_flag


def add_writing_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("writing trips").add_argument
    add("-o", "--output", required=True, type=Path, metavar="FILE", help="the file to write")
    add("--overwrite", action="store_true", help="replace the file even if it holds real trips or other data")
    add(
        "--format",
        type=str.lower,
        help="parquet, csv, geoparquet, gpkg, geojson, gpx, mfjson, sumo, matsim, od or omx "
        "(default: by the name)",
    )
    add(
        "--zones",
        type=Path,
        metavar="FILE",
        help="polygons that zone names refer to (default: grid codes)",
    )
    add("--mesh-level", type=int, metavar="1-6", help="grid of an OD table (default: 3, which is 1 km)")
    add("--period", type=float, default=1, metavar="HOURS", help="period of an OD table (default: 1)")
    add("--keep-route", action="store_true", help="have SUMO's vehicles follow the trips' own routes")


def writing_options(arguments: Namespace) -> dict[str, Any]:
    """Keyword arguments for `write_trips` and `check_output`; the path is `arguments.output`."""
    given = vars(arguments)
    names = ("format", "zones", "mesh_level", "period", "keep_route", "overwrite")
    options = {name: given[name] for name in names if given[name] is not None}
    return options | {"encoding": given.get("encoding"), "sources": given.get("files", ())}


def print_advice(advice: list[Advice]) -> None:
    for one in advice:
        print(one.spelled(as_flag), file=sys.stderr)
