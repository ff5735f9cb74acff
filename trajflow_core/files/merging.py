"""The fixes of many small files, parsed as one table wherever that gives what each would give alone."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from .options import ReadingOptions
from .parsing.columns import FIX_ROLES, find
from .parsing.fixes import fixes_of
from .parsing.table import Chunks
from .sources.small_files import SmallFile, stacked
from .summary import Summary

FEWEST_MERGED = 8  # fewer files are as quickly read one by one


def merged_fixes(
    files: list[SmallFile],
    options: ReadingOptions,
    summary: Summary,
    read_alone: Callable[[int], Iterator[pd.DataFrame]],
) -> Iterator[pd.DataFrame]:
    """Fixes with the number of their `file`. The files have the same columns, but may fill them differently.

    So a file that gives no usable fix among the others is tried apart from them. And if the table is
    refused, or its first file reads differently alone, each half is tried.
    """
    if len(files) < FEWEST_MERGED:
        for file in files:
            yield from read_alone(file.number)
        return
    of_first, of_all = deepcopy(summary), Summary()
    first = _fixes(files[:1], options, of_first)
    fixes = None if first is None else _fixes(files, _following(first, files[0], options), of_all)
    apart = np.arange(len(files)) >= len(files) // 2
    if fixes is not None and first is not None and _are_alike(first, fixes.iloc[: len(first)]):
        usable = fixes["lat"].between(-90, 90) & fixes["time"].notna() & (fixes.get("unmarked", False) != 1)
        unusable = np.bincount(fixes["file"], usable, len(files)) == 0
        if not unusable.any():
            summary.remarks, summary.unused_columns = of_first.remarks, of_first.unused_columns
            summary.skipped.update(of_all.skipped)
            yield fixes.assign(file=np.array([file.number for file in files], np.int32)[fixes["file"]])
            return
        apart = apart if unusable.all() else unusable
    for part in (np.flatnonzero(~apart), np.flatnonzero(apart)):
        yield from merged_fixes([files[at] for at in part], options, summary, read_alone)


def _fixes(files: list[SmallFile], options: ReadingOptions, summary: Summary) -> pd.DataFrame | None:
    """None unless each line is a fix, and the table is accepted."""
    with suppress(Exception):  # the file at fault raises it again when it is read alone, and is named
        if (found := stacked(files)) and len(found[1]):
            table, place = found
            [fixes] = fixes_of(Chunks.of(table), options, summary)
            return fixes.assign(file=place) if len(fixes) == len(place) else None
    return None


def _following(first: pd.DataFrame, file: SmallFile, options: ReadingOptions) -> ReadingOptions:
    """Ids are judged as in the first file: across files they may start again, and travellers do differ."""
    names = find([*file.layout.names, *file.partition], FIX_ROLES)
    settled = {} if first["part"].any() else {"id": ""}
    if "trip_id" in first and "trip_id" in names:
        settled["trip_id"] = names["trip_id"]
    return replace(options, columns=settled | dict(options.columns), trust_ids=True)


def _are_alike(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    """A column that one of them lacks counts as blank."""
    names = one.columns.union(other.columns)
    one, other = (frame.reindex(columns=names).astype("str").fillna("") for frame in (one, other))
    return np.array_equal(one, other)


def joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Like `pd.concat`, but labels stay categorical."""
    if len(frames) == 1:
        return frames[0]
    labels = dict.fromkeys(
        name for frame in frames for name, kind in frame.dtypes.items() if kind == "category"
    )
    rows = pd.concat(
        [frame.drop(columns=list(labels), errors="ignore") for frame in frames], ignore_index=True
    )
    for name in labels:
        rows[name] = union_categoricals(
            [frame[name] if name in frame else _missing(frame) for frame in frames]
        )
    return rows


def _missing(frame: pd.DataFrame) -> pd.Categorical:
    return pd.Categorical.from_codes(np.full(len(frame), -1, np.int8), pd.Index([], dtype="str"))
