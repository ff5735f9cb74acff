"""Rebuild trajflow_core/geo/land.npz from Natural Earth's 1:10M land.

npm pack world-atlas@2.0.2 && tar xzf world-atlas-2.0.2.tgz
python scripts/make_land.py package/land-10m.json
"""

import sys

import geopandas
import numpy as np
import shapely

from trajflow_core.geo.coastlines import LAND_FILE, STEPS_PER_DEGREE


def unwrapped(points):
    """The source joins rings across the antimeridian; in the plane they must run past it."""
    return np.c_[np.unwrap(points[:, 0], period=360), points[:, 1]]


rings = shapely.get_rings(shapely.get_parts(geopandas.read_file(sys.argv[1]).geometry.array))
outlines = [unwrapped(shapely.get_coordinates(ring)) for ring in rings]
# Antarctica circles the pole, and has no outline in the plane.
shapes = [shapely.make_valid(shapely.Polygon(o), method="structure") for o in outlines if o[:, 1].max() > -60]
shapes = [shapely.affinity.translate(shape, east) for shape in shapes for east in (-360, 0, 360)]
# A ring inside another is water, as the Caspian is.
inner, outer = shapely.STRtree(shapes).query(shapes, predicate="within")
water = set(inner[inner != outer])
land = shapely.union_all([shape for i, shape in enumerate(shapes) if i not in water])
land = land.difference(shapely.union_all([shapes[i] for i in water]))
land = shapely.set_precision(land & shapely.box(-180, -90, 180, 90), 1 / STEPS_PER_DEGREE)
parts = shapely.get_parts(shapely.get_parts(land))
_, points, (ring_offsets, polygon_offsets) = shapely.to_ragged_array(parts[shapely.area(parts) > 0])
steps = np.diff(np.round(points * STEPS_PER_DEGREE), axis=0, prepend=0).astype(np.int32)
np.savez_compressed(LAND_FILE, steps=steps, rings=ring_offsets, polygons=polygon_offsets)
