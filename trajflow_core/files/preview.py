"""A look at a source before it is read, to choose its columns by."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from .options import ReadingOptions
from .parsing.columns import NoFixesError, is_fix_header
from .sources.choosing import SMALL_TEXT, choose
from .sources.formats import read_file
from .sources.unpacking import blaming, unpacked

MOST_TRIED = 20  # files of a folder


def first_rows(path: Path, count: int, **options: Any) -> pd.DataFrame:
    """Under the source's own column names. Of a folder, the first file that looks as if it held fixes.

    Empty for GeoLife's files, which have no columns to choose. `options` are those of `read_trips`.
    """
    reading, tables = ReadingOptions.of(options), []
    with unpacked(path) as files:
        forms = [(group.form, file) for group in choose(files, None)[0] for file in group.files]
        for form, file in forms[:MOST_TRIED]:
            if form == "geolife":
                break
            with suppress(NoFixesError), blaming(file.name):
                table = read_file(file.path, "text" if form == SMALL_TEXT else form, reading).first
                tables.append(table.rows.head(count))
                if table.vertices is not None or is_fix_header(list(table.rows.columns), reading.columns):
                    return tables[-1]
    return tables[0] if tables else pd.DataFrame()
