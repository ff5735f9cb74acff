"""Drop a shipped model's little-used fine cells, to keep it small. Its network has those streets."""

import sys
from dataclasses import replace

from trajflow_core import load_model
from trajflow_core.geo import grid
from trajflow_core.model.atlas import Atlas
from trajflow_core.model.default import DefaultRecipe

FINE_LEVELS, LEAST_PASSES = 4, 40

if __name__ == "__main__":
    model = load_model(sys.argv[1])
    assert isinstance(model.recipe, DefaultRecipe)
    atlas = model.recipe.atlas
    kept = (grid.parts_of(atlas.keys)[1] >= FINE_LEVELS) | (atlas.volume >= LEAST_PASSES)
    thinned = Atlas(atlas.keys[kept], atlas.passes[kept], atlas.speed[kept])
    replace(model, recipe=replace(model.recipe, atlas=thinned)).save(sys.argv[1])
