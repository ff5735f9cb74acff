"""Open Matrix (OMX) files: HDF5 with square matrices in /data, and the zones' names in /lookup."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import Option, TrajFlowError
from ..parsing.columns import listed
from .request_table import RequestTable

MAX_ZONES = 10_000
ATTRIBUTES = ["mode", "from_hour", "to_hour"]  # of each matrix that TrajFlow writes


def read_omx(path: Path, layer: str | None) -> RequestTable:
    """A row for each cell that has trips. Of another program's matrices, some may be times or costs."""
    import openmatrix

    if not path.is_file():
        raise TrajFlowError("There is no such file.")
    with openmatrix.open_file(path) as file:
        matrices = _own_arrays(file, "data")
        if not matrices:
            raise TrajFlowError("This holds no matrix.")
        are_demand = len(matrices) == 1 or all({*ATTRIBUTES} <= {*one.attrs} for one in matrices.values())
        if layer not in matrices and (layer or not are_demand):
            problem = f"There is no matrix {layer!r}" if layer else "This has several matrices"
            choices = (Option("layer", name) for name in [*matrices][:5])
            raise TrajFlowError(f"{problem}. The matrices are: {listed([*matrices])}.", *choices)
        lookups = _own_arrays(file, "lookup")
        rows = pd.concat([_cells(matrices[name], lookups) for name in ([layer] if layer else matrices)])
    return RequestTable(rows.set_axis(pd.RangeIndex(1, len(rows) + 1)), {name: name for name in rows.columns})


def _own_arrays(file: Any, group: str) -> dict[str, Any]:
    """HDF5 can point to other files, which are not followed."""
    import h5py

    def stored(parent: Any, name: str) -> Any:
        return (
            h5py.Group.__getitem__(parent, name)
            if parent.id.links.get_info(name.encode()).type == 0
            else None
        )

    folder = stored(file, group) if h5py.Group.__contains__(file, group) else None
    items = {name: stored(folder, name) for name in folder or ()}
    return {
        name: item
        for name, item in items.items()
        if isinstance(item, h5py.Dataset) and not item.is_virtual and not item.external
    }


def _cells(matrix: Any, lookups: dict[str, Any]) -> pd.DataFrame:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or len(matrix) > MAX_ZONES:
        raise TrajFlowError(f"A matrix must be square, with up to {MAX_ZONES:,} zones, not {matrix.shape}.")
    trips, zones = np.nan_to_num(matrix[:], copy=False), _zones(lookups, len(matrix))
    origin, destination = np.nonzero(trips)
    columns = {"origin_zone": zones[origin], "destination_zone": zones[destination]}
    stated = {name: _text(matrix.attrs[name]) for name in ATTRIBUTES if name in matrix.attrs}
    return pd.DataFrame(columns | stated | {"count": trips[origin, destination].astype(float)})


def _zones(lookups: dict[str, Any], size: int) -> pd.Index:
    """From a lookup that tells them apart, as one of districts would not; else numbers from 1."""
    for name in sorted(lookups, key=lambda name: "zone" not in name.lower() and "taz" not in name.lower()):
        if lookups[name].shape == (size,) and (names := pd.Index(map(_text, lookups[name][:]))).is_unique:
            return names
    return pd.RangeIndex(1, size + 1).astype("str")


def _text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value).removesuffix(".0")
