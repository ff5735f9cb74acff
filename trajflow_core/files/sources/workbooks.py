"""Excel and OpenDocument workbooks. A sheet is read as the CSV file that it would be saved as."""

import csv
import io
import zipfile
from pathlib import Path
from typing import Any

from ...errors import Option, TrajFlowError
from ..parsing.columns import NoFixesError, listed
from ..parsing.table import Chunks
from .delimited import read_delimited_text
from .headers import HEAD_LINES, IsHeader, layout_of
from .unpacking import Allowance

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
EXACT_BELOW = 1e15  # a spreadsheet keeps 15 digits


def read_workbook(
    path: Path, is_header: IsHeader, layer: str | None = None, needs_header: bool = False
) -> Chunks:
    """The sheet named `layer`, or else the only one that holds such a table."""
    import python_calamine

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            Allowance(path).spend(sum(member.file_size for member in archive.infolist()))
    with python_calamine.load_workbook(path) as workbook:
        names = [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.typ == python_calamine.SheetTypeEnum.WorkSheet
        ]
        if layer and layer not in names:
            raise TrajFlowError(
                f"There is no sheet {layer!r}. The sheets are: {listed(names)}.", Option("layer")
            )
        texts = {
            name: _as_text(workbook.get_sheet_by_name(name, load_merged_cells=False))
            for name in ([layer] if layer else names)
        }
    known = [name for name, text in texts.items() if _has_header(text, is_header)]
    found = known or [name for name, text in texts.items() if text.strip()]
    if not found:
        raise NoFixesError("The workbook is empty.")
    if len(found) > 1:
        error = TrajFlowError if known else NoFixesError
        choices = (Option("layer", name) for name in found[:5])
        raise error(f"This workbook has several sheets to choose from: {listed(found)}.", *choices)
    return read_delimited_text(texts[found[0]], is_header, needs_header)


def _as_text(sheet: Any) -> str:
    text = io.StringIO()
    rows = sheet.to_python(skip_empty_area=False)  # so that row numbers are the sheet's own
    csv.writer(text, "excel-tab").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    """Whole numbers lose their ".0". Those that the spreadsheet has rounded show it, as it does."""
    if isinstance(value, float):
        return f"{value:.14E}" if abs(value) >= EXACT_BELOW else int(value) if value.is_integer() else value
    return value.replace("\n", " ") if isinstance(value, str) else value


def _has_header(text: str, is_header: IsHeader) -> bool:
    try:
        return layout_of(text.split("\r\n", HEAD_LINES)[:-1], is_header).recognised
    except NoFixesError:
        return False
