"""What every source hands on."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ..metadata import Metadata


@dataclass
class Table:
    """Rows under the source's own column names: one per fix, or one per line."""

    rows: pd.DataFrame
    vertices: pd.DataFrame | None = None  # see `shapes`; where the format keeps them apart from the rows
    crs: Any = None
    metadata: Metadata | None = None  # only the product's own files have it
    headerless: bool = False  # the columns are then named 1, 2, ...
    skipped: Counter[str] = field(default_factory=Counter)
