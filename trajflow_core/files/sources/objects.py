"""Python objects: data frames, which trackintel's objects are too, and movingpandas trajectories."""

import re
from typing import Any

import pandas as pd

from ...errors import Option, TrajFlowError
from ..parsing.columns import NoFixesError
from ..parsing.table import Table


def read_object(source: Any, source_timezone: str | None = None) -> Table:
    if hasattr(source, "to_point_gdf"):
        trajectories = getattr(source, "trajectories", [source])
        if not trajectories:
            raise NoFixesError("The collection holds no trajectories.")
        source = pd.concat(_points_of(one, source_timezone) for one in trajectories).rename_axis("datetime")
    if not isinstance(source, pd.DataFrame):
        raise TrajFlowError("This holds no trips. Give a path or a DataFrame.")
    rows = pd.DataFrame(source)
    if isinstance(rows.index, pd.DatetimeIndex) and rows.index.name is None:
        rows = rows.rename_axis("t")
    rows = rows.reset_index(allow_duplicates=True).rename(columns=str)
    rows = rows.loc[:, ~rows.columns.duplicated(keep="last")].infer_objects()
    if getattr(source, "active_geometry_name", None) is None:
        return Table(rows.drop(columns="index", errors="ignore"))
    rows["geometry"] = rows.pop(str(source.active_geometry_name))
    return Table(rows, crs=source.crs)


def _points_of(trajectory: Any, source_timezone: str | None) -> Any:
    """movingpandas keeps wall-clock times. Only the trajectory that was made first knows their zone."""
    lineage = [trajectory]
    while lineage[-1].parent is not None:
        lineage.append(lineage[-1].parent)
    points = trajectory.to_point_gdf().assign(trip_id=str(trajectory.id))
    if people := [one.obj_id for one in lineage if pd.notna(one.obj_id)]:
        points["user_id"] = people[0]
    if zones := [one.df_orig_tz for one in lineage if one.df_orig_tz is not None]:
        return points.tz_localize(zones[0], ambiguous="NaT", nonexistent="NaT").tz_convert("UTC")
    # Most splitters leave no parent, but number their results ID_0, ID_1 and so on.
    if not source_timezone and not people and re.fullmatch(r".+_\d+", str(lineage[-1].id)):
        raise TrajFlowError(
            f"Trajectory {trajectory.id} was split from another, and movingpandas forgot its time zone.",
            Option("source_timezone", None, "with the zone of the original's times"),
        )
    return points
