"""Options shared by the commands that write trips."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any


def add_writing_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("writing trips").add_argument
    add("-o", "--output", required=True, type=Path, metavar="FILE", help="the file to write")
    add(
        "--format",
        type=str.lower,
        help="parquet, csv, geoparquet, gpkg, geojson, gpx, mfjson, sumo or od (default: by the name)",
    )
    add(
        "--zones",
        type=Path,
        metavar="FILE",
        help="polygons that zone names refer to (default: JIS mesh codes)",
    )
    add("--mesh-level", type=int, default=3, metavar="1-6", help="JIS mesh of an OD table (default: 3, 1 km)")
    add("--period", type=float, default=1, metavar="HOURS", help="period of an OD table (default: 1)")


def writing_options(arguments: Namespace) -> dict[str, Any]:
    """Keyword arguments for `write_trips` and `check_output`; the path is `arguments.output`."""
    return {name: getattr(arguments, name) for name in ("format", "zones", "mesh_level", "period")}
