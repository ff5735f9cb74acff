"""Writing the tables as CSV, and the report, from whatever results a folder holds."""

from pathlib import Path

import pandas as pd

from ...files.exports.text import csv_cells, csv_lines
from ...runtime.atomic import replacing
from .experiment import Experiment
from .tables import read_results, tables_of


def assemble(folder: str | Path, report: bool = True) -> dict[str, pd.DataFrame]:
    """Write NAME.csv for each table, and return the tables by name.

    Args:
        folder: One that `reproduce` wrote to. Only its `results` are read.
        report: Whether to write report.html too.

    Example:
        >>> table1 = assemble("study", report=False)["table1"]
    """
    folder = Path(folder)
    experiment, (rows, errors) = Experiment.of(folder), read_results(folder)
    tables = tables_of(rows, errors)
    for name, table in tables.items():
        lines = csv_lines(*(csv_cells(column) for _, column in table.rows.round(6).items())).to_pylist()
        _write(folder / f"{name}.csv", "\n".join([",".join(table.rows.columns), *lines, ""]))
    if report:
        from .html import report_html  # only here is matplotlib needed

        _write(folder / "report.html", report_html(folder, experiment, rows, tables))
    return {name: table.rows for name, table in tables.items()}


def _write(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
