"""Writing the tables as CSV, and the report, from whatever results a folder holds."""

from pathlib import Path

import pandas as pd

from ...files.exports.text import csv_cells, csv_lines
from ...runtime.atomic import replacing
from .study import Study
from .tables import gather, tables_of


def assemble(folder: str | Path, report: bool = True) -> dict[str, pd.DataFrame]:
    """Write NAME.csv for each table, and report.html. Gives the tables by name."""
    folder = Path(folder)
    study, (rows, errors) = Study.of(folder), gather(folder)
    tables = tables_of(rows, errors)
    for name, table in tables.items():
        lines = csv_lines(*(csv_cells(column) for _, column in table.rows.round(6).items())).to_pylist()
        _write(folder / f"{name}.csv", "\n".join([",".join(table.rows.columns), *lines, ""]))
    if report:
        from .report import page  # only here is matplotlib needed

        _write(folder / "report.html", page(folder, study, rows, tables))
    return {name: table.rows for name, table in tables.items()}


def _write(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
