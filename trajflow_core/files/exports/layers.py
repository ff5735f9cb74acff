"""Tables of results, such as volumes, with or without a geometry."""

import json
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import shapely

from ...errors import TrajFlowError
from .. import overwriting
from ..metadata import KEY, Metadata
from ..writing import check_path, format_named, writing
from .marks import mark_columns
from .tables import check_geopackage, geo_metadata, to_geopackage
from .text import csv_table, joined
from .tracks import features_head

PLAIN = {".csv": "csv", ".parquet": "parquet"}
WITH_GEOMETRY = PLAIN | {".geoparquet": "parquet", ".gpkg": "gpkg", ".geojson": "geojson", ".json": "geojson"}


def check_layer_output(
    path: str | Path, has_geometry: bool, overwrite: bool = False, sources: Sequence[str | Path] = ()
) -> str:
    """Raise now what `write_layer` is sure to raise after the work is done. Returns the format."""
    path, endings = Path(path).expanduser(), WITH_GEOMETRY if has_geometry else PLAIN
    check_path(path)
    if not (format := format_named(path, endings)):
        raise TrajFlowError(
            f"The name {path.name} does not say which format. The endings are {', '.join(endings)}."
        )
    if not overwrite:
        overwriting.check(path, sources, generated=True)
    return format


def write_layer(
    rows: pd.DataFrame, path: str | Path, metadata: Metadata, overwrite: bool, sources: Sequence[str | Path]
) -> None:
    path, has_geometry = Path(path).expanduser(), "geometry" in rows
    format = check_layer_output(path, has_geometry, overwrite, sources)
    about = metadata.text(**overwriting.record_of(sources, path))
    table = pd.DataFrame(rows.drop(columns="geometry", errors="ignore"))
    shapes = rows["geometry"].to_numpy() if has_geometry else None
    with writing(path) as scratch:
        if format == "gpkg":
            to_geopackage(rows, scratch, "volumes", about)
            check_geopackage(scratch)
        elif format == "geojson":
            properties = pa.array(table.to_json(orient="records", lines=True).splitlines())
            geometry = pa.array(shapely.to_geojson(shapes))
            features = joined('{"type":"Feature","properties":', properties, ',"geometry":', geometry, "}")
            text = "\n".join([features_head(about), ",\n".join(features.to_pylist()), "]}\n"])
            scratch.write_text(text, encoding="utf-8", newline="")
        elif format == "csv":
            # GDAL, and so QGIS, takes a column of this name for the geometry.
            wkt = {"WKT": pd.array(shapely.to_wkt(shapes, 7), "str")} if has_geometry else {}
            scratch.write_bytes(csv_table(table.assign(**wkt, **mark_columns(metadata.notes))))
        else:
            content, stored = pa.Table.from_pandas(table, preserve_index=False), {KEY: about}
            if has_geometry:
                content = content.append_column("geometry", pa.array(shapely.to_wkb(shapes)))
                stored["geo"] = json.dumps(geo_metadata(rows["geometry"].iloc[0].geom_type))
            pyarrow.parquet.write_table(content.replace_schema_metadata(stored), scratch, compression="zstd")
